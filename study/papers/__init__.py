"""`slicebed reproduce`: the two papers' experiments, figures and claims."""
