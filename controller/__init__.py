"""The Ryu app, and the pure function from placements to flow rules."""
