"""The steps of a recipe, for `Recipe(steps=[...])`."""

from pca_core.steps.contract import Step
from pca_core.steps.effects import CenterWithin
from pca_core.steps.filters import MostVariable
from pca_core.steps.normalizations import SNV, CenterRows, Total
from pca_core.steps.series import Difference
from pca_core.steps.spectra import MSC, Smooth
from pca_core.steps.transforms import CLR, Log, Sqrt
from pca_core.steps.units import Units

# The steps that links and saved analyses may name, in the order of the editor's menu.
__all__ = [  # noqa: RUF022
    "Total",
    "CenterRows",
    "SNV",
    "MSC",
    "Log",
    "Sqrt",
    "CLR",
    "Smooth",
    "Difference",
    "CenterWithin",
    "MostVariable",
    "Units",
]
REGISTRY: dict[str, type[Step]] = {name: globals()[name] for name in __all__}
