"""From a file to plain values, within the limits, and from those values to checked records."""
