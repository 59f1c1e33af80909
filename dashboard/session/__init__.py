"""One visitor's state, and its address."""
