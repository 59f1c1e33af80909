"""Which of very many unit vectors are almost parallel to another, without trying every pair."""

import numpy as np

from pca_core.numerics.arrays import Array

_ALL_PAIRS = 4_000
# Two vectors 5.7° apart fall on the same side of a random plane with a chance of 0.968, and of all
# 24 with 0.46. So twelve rounds miss them with a chance of 1 in 1,600, and exact copies never.
_PLANES = 24
_ROUNDS = 12
_NEIGHBORS = 3
_CHUNK = 2_000


def with_a_partner(vectors: Array, least: float) -> Array:
    """A mask of the rows that may have a cosine of ±`least` or more with another row."""
    found = np.full(len(vectors), len(vectors) <= _ALL_PAIRS)
    if found.all():
        return found
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        sides = vectors @ rng.normal(size=(vectors.shape[1], _PLANES)).astype(vectors.dtype)
        # A mirror image gets the same code. Within a code, sorting puts copies side by side.
        sides *= np.where(sides[:, :1] < 0, -1, 1).astype(vectors.dtype)
        codes = (sides > 0) @ 2.0 ** np.arange(_PLANES)
        order = np.argsort(codes + sides[:, 0] / (1 + sides[:, 0]))
        for step in range(1, _NEIGHBORS + 1):
            pairs = np.column_stack([order[:-step], order[step:]])
            pairs = pairs[codes[pairs[:, 0]] == codes[pairs[:, 1]]]
            for start in range(0, len(pairs), _CHUNK):
                some = pairs[start : start + _CHUNK]
                cosines = np.einsum("ij,ij->i", vectors[some[:, 0]], vectors[some[:, 1]])
                found[some[np.abs(cosines) >= least]] = True
    return found
