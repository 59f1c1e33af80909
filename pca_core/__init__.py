"""See how preprocessing changes a PCA."""

from pca_core import scenarios
from pca_core.comparing.comparison import Comparison, compare
from pca_core.data.dataset import Dataset
from pca_core.diagnostics import diagnose
from pca_core.diagnostics.finding import Finding
from pca_core.diagnostics.tipping import tipping_point
from pca_core.errors import InputError
from pca_core.exploring.exploration import Exploration, explore
from pca_core.exploring.first_look import FirstLook, first_look
from pca_core.fitting.fit import Fit, fit
from pca_core.inference.separation import Separation, separation
from pca_core.inference.stability import Stability, stability
from pca_core.reading import read_table
from pca_core.steps.recipe import Recipe
from pca_core.version import VERSION

__version__ = VERSION

__all__ = [
    "Comparison",
    "Dataset",
    "Exploration",
    "Finding",
    "FirstLook",
    "Fit",
    "InputError",
    "Recipe",
    "Separation",
    "Stability",
    "compare",
    "diagnose",
    "explore",
    "first_look",
    "fit",
    "read_table",
    "scenarios",
    "separation",
    "stability",
    "tipping_point",
]
