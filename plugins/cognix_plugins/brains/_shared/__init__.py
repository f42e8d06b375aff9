"""What several brains have in common. It is not a plugin."""
