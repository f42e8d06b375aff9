"""One call, from a brain's arguments to the bytes that are sent and the reply that it gets."""
