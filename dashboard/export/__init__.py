"""The files that leave the room."""
