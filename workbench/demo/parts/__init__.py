"""What the demo holds. Every module has a `plant(world)` that adds one subject."""
