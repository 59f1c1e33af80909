"""A scenario under some settings: its two fits, and the sentences about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.sides import Sides
from pca_core.comparing.summary import first_that_fits
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.scenarios.effects import Effect, cure_in_words, effect_of
from pca_core.scenarios.parts import Exhibit, Experiment, Scenario, Settings, Side
from pca_core.wording import capitalized

STANDARDIZE = ("standardize_a", "standardize_b")


def _scaled(side: Side, standardized: bool) -> Fit:
    recipe = side.recipe.replace(scale="standard" if standardized else "none")
    return Fit.of(side.data, recipe)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a scenario's page draws and says."""

    scenario: Scenario
    experiment: Experiment
    settings: Settings

    @property
    def standardized(self) -> tuple[bool, bool]:
        return self.settings[STANDARDIZE[0]], self.settings[STANDARDIZE[1]]

    @property
    def names(self) -> tuple[str, str]:
        """What was done to each side."""
        if self.scenario.about_scaling:
            a, b = ("Correlation" if on else "Covariance" for on in self.standardized)
            return a, b
        return self.experiment.a.name, self.experiment.b.name

    @property
    def titles(self) -> tuple[str, str]:
        a, b = (
            f"{side}: {name}{', standardized' if on else ''}"
            for side, name, on in zip("AB", self.names, self.standardized, strict=True)
        )
        return a, b

    @property
    def altered(self) -> tuple[str, ...]:
        """The columns of B that the experiment changed, added or copied."""
        return self.experiment.altered

    @property
    def aside(self) -> str:
        return self.experiment.aside

    def _sides(self, first: bool, second: bool) -> Sides:
        """Fit the two sides, each standardized or not."""
        a, b = self.experiment.a, self.experiment.b
        attempts = caught(_scaled, a, first), caught(_scaled, b, second)
        return Sides(attempts, cause=None if self.scenario.about_scaling else self.experiment.cause)

    def _effect(self, first: bool, second: bool) -> Effect:
        sides = self.sides if (first, second) == self.standardized else self._sides(first, second)
        return effect_of(sides.unaligned, self.scenario.equal_axes)

    @cached_property
    def sides(self) -> Sides:
        """The two sides as they are drawn."""
        return self._sides(*self.standardized)

    @property
    def comparison(self) -> Comparison | None:
        return self.sides.comparison

    @property
    def effect(self) -> Effect:
        """How the two plots that are drawn differ."""
        return self._effect(*self.standardized)

    @cached_property
    def headline(self) -> str:
        """What was changed, what that did, and how the two plots differ."""
        c, change = self.comparison, self.experiment.change
        first, second = self.standardized
        if c is None:
            failed = "A" if "A" in self.sides.errors else "B"
            return self.experiment.nothing_left or f"{failed} cannot be fitted, so it has no plot."
        if self.scenario.about_scaling:
            sentence = self.answer
        elif first == second:
            sentence = f"With {change}, {self.scenario.consequence(c, self.settings)}."
        else:
            alone = self._effect(second, second) is Effect.NONE and self.effect is not Effect.NONE
            return (
                f"B has {change}, and only {'B' if second else 'A'} is standardized. "
                f"{'From the standardizing alone' if alone else 'With both differences'}, "
                f"{self.effect.plots}."
            )
        return first_that_fits([f"{sentence} {capitalized(self.effect.plots)}.", sentence])

    @cached_property
    def cure(self) -> str:
        """Whether standardizing cures it, whichever boxes are ticked."""
        return self.experiment.cure or cure_in_words(
            self._effect(False, False), self._effect(True, True)
        )

    @property
    def answer(self) -> str:
        """What did change, for a card of the overview."""
        c = self.comparison
        sentence = self.scenario.consequence(c, self.settings) if c else Effect.NO_PLOT.plots
        return f"{capitalized(sentence)}."

    @cached_property
    def exhibits(self) -> Sequence[Exhibit]:
        return self.scenario.exhibits(self.comparison, self.settings) if self.comparison else ()
