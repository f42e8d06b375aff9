"""The agent CLIs: which there are, which one answers, and how a process of one is run."""
