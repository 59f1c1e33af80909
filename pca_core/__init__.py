"""See how preprocessing changes a PCA."""

from pca_core.comparison import Comparison, compare
from pca_core.dataset import Dataset
from pca_core.decomposition import Fit, fit
from pca_core.diagnostics import diagnose
from pca_core.diagnostics.finding import Finding
from pca_core.errors import InputError
from pca_core.reading import read_table
from pca_core.recipe import Recipe
from pca_core.resampling import Stability, stability
from pca_core.tipping import tipping_point

__version__ = "1.0.0"

__all__ = [
    "Comparison",
    "Dataset",
    "Finding",
    "Fit",
    "InputError",
    "Recipe",
    "Stability",
    "compare",
    "diagnose",
    "fit",
    "read_table",
    "stability",
    "tipping_point",
]
