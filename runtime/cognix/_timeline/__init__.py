"""What the thread shows: the open turn, a reply as it grows, and the words of a card."""
