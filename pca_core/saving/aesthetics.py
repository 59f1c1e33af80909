"""How rows are drawn. The analysis, its pins, links and the report all carry this one record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pca_core.arguments import Label, check_fields, kinds_of
from pca_core.data.dataset import Dataset


@dataclass(frozen=True)
class Aesthetics:
    """Each field is also a key of a saved analysis and of a pin, and a parameter of a link."""

    color: Annotated[str | None, Label()] = None

    def __post_init__(self) -> None:
        check_fields(self)

    @classmethod
    def among(cls, document: Mapping[str, Any]) -> "Aesthetics":
        """Pick the fields out of a saved analysis or a pin."""
        return cls(**{name: document[name] for name in kinds_of(Aesthetics) if name in document})

    def for_table(self, data: Dataset) -> "Aesthetics":
        """Unset the fields that name a column which the table lacks."""
        absent: dict[str, Any] = {
            name: None
            for name, kind in kinds_of(Aesthetics).items()
            if isinstance(kind, Label) and getattr(self, name) not in data.frame.columns
        }
        return replace(self, **absent)


PLAIN = Aesthetics()
