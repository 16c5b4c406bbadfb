"""Place network slices with reinforcement learning, and check them on real packets."""
