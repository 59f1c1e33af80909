"""Tells where NA in a text label is a missing value, as R writes one, and where it is a place."""

from collections.abc import Collection

import pandas as pd

from pca_core.data.dataset import Dataset
from pca_core.data.names import NA

_REGIONS = frozenset({"EU", "EMEA", "APAC", "LATAM"})
# The two-letter codes of ISO 3166, as each first letter with its second letters, and UK.
_SECOND_LETTERS = (
    "A:DEFGILMOQRSTUWXZ B:ABDEFGHIJLMNOQRSTVWYZ C:ACDFGHIKLMNORUVWXYZ D:EJKMOZ E:CEGHRST F:IJKMOR "
    "G:ABDEFGHILMNPQRSTUWY H:KMNRTU I:DELMNOQRST J:EMOP K:EGHIMNPRWYZ L:ABCIKRSTUVY "
    "M:ACDEFGHKLMNOPQRSTUVWXYZ N:CEFGILOPRUZ O:M P:AEFGHKLMNRSTWY Q:A R:EOSUW "
    "S:ABCDEGHIJKLMNORSTVXYZ T:CDFGHJKLMNORTVWZ U:AGKMSYZ V:ACEGINU W:FS Y:ET Z:AMW"
)
_COUNTRIES = frozenset(each[0] + last for each in _SECOND_LETTERS.split() for last in each[2:])
_LEAST_SHARE_OF_COUNTRIES = 0.9


def _holds_places(column: pd.Series) -> bool:
    """Return whether the other values are codes beside which NA is North America or Namibia."""
    others = set(column.dropna().unique()) - {NA}
    countries = len(others & _COUNTRIES)
    return bool(others & _REGIONS) or countries >= max(2, _LEAST_SHARE_OF_COUNTRIES * len(others))


def labels_with_na(data: Dataset, spared: Collection[str]) -> list[str]:
    """Return the text labels in which NA is a missing value, apart from the `spared`."""
    columns = ((name, data.frame[name]) for name in data.labels if name not in spared)
    return [
        name
        for name, column in columns
        if column.dtype == "str" and (column == NA).any() and not _holds_places(column)
    ]
