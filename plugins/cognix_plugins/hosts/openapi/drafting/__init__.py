"""Guesses a first class for each operation from the spec's words."""
