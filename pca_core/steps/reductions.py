"""Column statistics that any rows can give, block by block."""

import numpy as np

from pca_core.numerics.arrays import Array
from pca_core.numerics.columnwise import Profile, join_profiles, profile
from pca_core.steps.contract import Block, Rows


def _profile(block: Block) -> Profile:
    return profile(block.values)


def profile_of(rows: Rows) -> Profile:
    """Each column's number of values, mean and standard deviation."""
    return rows.reduce(_profile, join_profiles)


def add_up(parts: list[Array]) -> Array:
    return np.asarray(np.sum(parts, axis=0))
