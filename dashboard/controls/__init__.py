"""The controls that pages share."""
