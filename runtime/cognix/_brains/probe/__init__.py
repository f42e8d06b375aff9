"""Proves a lock on the installed CLI, against a scripted model: no account and no cost."""
