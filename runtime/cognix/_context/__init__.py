"""Keeps a long conversation healthy: how full it is, whether it drifts, and the ways out."""
