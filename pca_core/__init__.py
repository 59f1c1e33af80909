"""See how preprocessing changes a PCA."""

from pca_core.comparison import Comparison, compare
from pca_core.dataset import Dataset
from pca_core.decomposition import Fit, fit
from pca_core.errors import InputError
from pca_core.recipe import Recipe

__version__ = "1.0.0"

__all__ = ["Comparison", "Dataset", "Fit", "InputError", "Recipe", "compare", "fit"]
