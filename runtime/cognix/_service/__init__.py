"""The service as a process: its lock, its log, and the root nursery."""
