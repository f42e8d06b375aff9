"""Watches on any class 0 read: of one value, or of the items of a list."""
