"""Larkboard, a made-up task board that a brain can do no harm to: its API, data and manual."""
