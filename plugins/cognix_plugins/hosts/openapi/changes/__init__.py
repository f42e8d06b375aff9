"""A change from its card to its receipt, and the way back."""
