"""One parser for each topology format. Each returns a `Listing` of what the file holds."""
