"""The two sides of a comparison as they are drawn: their fits, their errors and their signs.

Either side may fail to fit, and the other must still be drawn. The sign of a component is
arbitrary, so two plots that show the same thing can be mirror images. `Sides` settles both
questions once, for the pages, the report, the notebook and the scenarios.
"""

from dataclasses import dataclass
from functools import cached_property

from pca_core.comparing.comparison import Comparison, compare, opposed
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit

OTHER_SIDE = {"A": "B", "B": "A"}


@dataclass(frozen=True, eq=False)
class Sides:
    """Side A and side B. Each is in either `fits` or `errors`, under its letter.

    Attributes
    ----------
    attempts : for A and for B, the fit before its signs are aligned, or the error that it raised
    lead : the side that keeps its signs
    cause : what made B's table from A's, row for row, as the subject of a sentence
    """

    attempts: tuple[Fit | InputError, Fit | InputError]
    lead: str = "A"
    cause: str | None = None

    @property
    def errors(self) -> dict[str, InputError]:
        """The reason of each side that cannot be fitted."""
        attempts = zip("AB", self.attempts, strict=True)
        return {side: each for side, each in attempts if isinstance(each, InputError)}

    @property
    def _given(self) -> dict[str, Fit]:
        attempts = zip("AB", self.attempts, strict=True)
        return {side: each for side, each in attempts if isinstance(each, Fit)}

    def _compared(self, fits: dict[str, Fit]) -> Comparison:
        a, b = fits["A"], fits["B"]
        return compare(a, b) if self.cause is None else Comparison(a, b, self.cause)

    @cached_property
    def unaligned(self) -> Comparison | None:
        """The comparison before the signs are aligned; None if a side has no fit."""
        return None if self.errors else self._compared(self._given)

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """The fits, with their signs aligned.

        Where a component's scores correlate -0.5 or less between the sides, that component is
        mirrored on the side that does not lead.
        """
        fits = self._given
        if self.unaligned:
            follower = OTHER_SIDE[self.lead]
            to_mirror = opposed(self.unaligned.likeness())
            fits[follower] = fits[follower].mirrored(fits[follower].flipped ^ to_mirror)
        return fits

    def fit(self, side: str) -> Fit:
        """Return a side's fit, or raise its error."""
        if side in self.errors:
            raise self.errors[side]
        return self.fits[side]

    @cached_property
    def comparison(self) -> Comparison | None:
        """The comparison of the two fits; None if a side has none."""
        return self.unaligned if self.fits == self._given else self._compared(self.fits)

    def compare(self) -> Comparison:
        """Return the comparison, or raise the error of the first side that has no fit."""
        if self.comparison is None:
            raise next(iter(self.errors.values()))
        return self.comparison

    @property
    def flips(self) -> dict[str, frozenset[int]]:
        """The mirrored components of each side that has a fit, counted from 0."""
        return {side: fitted.flipped for side, fitted in self.fits.items()}

    @property
    def most_components(self) -> int:
        """The larger of the two fits' numbers of components; 0 if neither side has a fit."""
        return max((fitted.most_components for fitted in self._given.values()), default=0)
