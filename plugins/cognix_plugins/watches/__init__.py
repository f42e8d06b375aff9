"""Sources of notices: what the owner can ask to have watched.

Each name here is a plugin, but for `_program`, which they share.
"""
