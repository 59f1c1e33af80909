"""The comparison that each example opens with."""

from pca_core.steps.recipe import DEFAULT, STANDARDIZED, Recipe

_OPENINGS = {
    "wine-faults": (STANDARDIZED, DEFAULT),
    "spectra": (DEFAULT, Recipe(normalize="snv")),
    "counts": (DEFAULT, Recipe(transform="clr", center_within="batch")),
    "prices": (STANDARDIZED, STANDARDIZED.replace(difference="log-return", order_by="date")),
}


def opening(key: str) -> tuple[Recipe, Recipe]:
    """The recipes of A and B; for most tables, unscaled beside standardized."""
    return _OPENINGS.get(key, (DEFAULT, STANDARDIZED))
