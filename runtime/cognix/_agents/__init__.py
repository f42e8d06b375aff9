"""Coding agents on this machine: real CLIs that Cognix starts, follows and asks the owner about."""
