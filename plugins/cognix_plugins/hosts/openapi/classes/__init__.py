"""What the owner allows: the classes file, and the profiles that ship for known apps."""
