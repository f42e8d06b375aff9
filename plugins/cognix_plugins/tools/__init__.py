"""Tool families that every host has."""
