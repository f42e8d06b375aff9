"""Agent CLIs, and the protocols that they speak."""
