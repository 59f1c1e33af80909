"""The unit that a column's name states, and the unit that a factor turns it into."""

import math
import re
from dataclasses import dataclass

# Each unit's size, among the units of one quantity.
_QUANTITIES = (
    {"µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "inch": 0.0254, "m": 1.0, "km": 1e3},
    {"µg": 1e-6, "mg": 1e-3, "g": 1.0, "kg": 1e3},
    {"ml": 1e-3, "l": 1.0},
)
# One letter counts only in brackets: `rate_m` may be the rate among men.
_STATED = re.compile(r"(.+?)(?: *[(\[](\w+)[)\]]|[_. ]([^\W_]{2,}))")
_RATE = re.compile(r"(?i)(?:^|[\W_])(?:per|sq|square|cubic|[µmk]?g)$")


@dataclass(frozen=True)
class Conversion:
    """A change of unit. `quantity` is the column's name without its unit."""

    quantity: str
    old: str
    new: str


def conversion(column: str, factor: float) -> Conversion | None:
    """Name both units, if the column's name ends in one and the factor leads to another."""
    stated = _STATED.fullmatch(column)
    if stated is None or _RATE.search(stated[1]):
        return None
    old = stated[2] or stated[3]
    sizes = next((sizes for sizes in _QUANTITIES if old in sizes), {})
    for new, size in sizes.items():
        if new != old and math.isclose(sizes[old] / size, factor):
            return Conversion(stated[1], old, new)
    return None
