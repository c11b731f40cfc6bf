"""From measured plates and their conditions to groups, differences and trends."""
