"""Sources of notices: what the owner can ask to have watched."""
