"""Results in, Altair charts out. Users' text goes in values and titles, never in field names."""
