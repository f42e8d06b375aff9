"""Real work against a real service, under faults and under load. See docs/faults.md."""
