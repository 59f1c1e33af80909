"""The steps of a recipe, for `Recipe(steps=[...])`."""

from pca_core.steps.contract import Step
from pca_core.steps.counts import VST
from pca_core.steps.effects import CenterWithin, RegressOut
from pca_core.steps.fills import Fill
from pca_core.steps.filters import Detected, MostVariable
from pca_core.steps.normalizations import PQN, SNV, CenterRows, Quantile, SizeFactors, Total
from pca_core.steps.series import Difference
from pca_core.steps.spectra import MSC, Detrend, Smooth
from pca_core.steps.transforms import CLR, Clip, Log, Rank, Sqrt, Units, YeoJohnson

# The steps that links and saved analyses may name, in the order of the editor's menu.
__all__ = [  # noqa: RUF022
    "Total",
    "SizeFactors",
    "PQN",
    "Quantile",
    "CenterRows",
    "SNV",
    "MSC",
    "Detrend",
    "Log",
    "Sqrt",
    "CLR",
    "VST",
    "YeoJohnson",
    "Rank",
    "Clip",
    "Fill",
    "Smooth",
    "Difference",
    "CenterWithin",
    "RegressOut",
    "Detected",
    "MostVariable",
    "Units",
]
REGISTRY: dict[str, type[Step]] = {name: globals()[name] for name in __all__}
