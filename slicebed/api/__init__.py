"""What each command does, as a function. `slicebed` exports them."""
