"""Agent CLIs, and the protocols that they speak. Each name here is a plugin, but for `_shared`.

In a brain's folder:

- `__init__` declares it, and says whether the owner is signed in
- `owner` reads what is needed of the owner's own set-up
- `lock` starts the CLI with no tools but ours, and `probe` proves that
- `wire` translates its frames
- `agent` starts it as a coding agent
"""
