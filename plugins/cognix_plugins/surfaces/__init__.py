"""The places where the owner meets the thread."""
