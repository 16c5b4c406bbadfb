"""`slicebed compare`: what is compared, and the report on it."""
