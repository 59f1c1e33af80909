"""A scenario under some settings: its two fits, and the sentences about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import Facts
from pca_core.comparing.sides import Sides
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.scenarios import effects
from pca_core.scenarios.effects import Cure, Effect
from pca_core.scenarios.parts import (
    Exhibit,
    Experiment,
    Scenario,
    Settings,
    Side,
    scaling_of,
)

STANDARDIZE = ("standardize_a", "standardize_b")


def _scaled(side: Side, standardized: bool) -> Fit:
    recipe = side.recipe.replace(scale="standard" if standardized else "none")
    return Fit.of(side.data, recipe)


@dataclass(frozen=True, eq=False)
class Trials:
    """An experiment under each scaling of its sides. A toggle of Standardize reuses these."""

    scenario: Scenario
    experiment: Experiment

    def sides(self, a: Side, b: Side, standardized: tuple[bool, bool]) -> Sides:
        """Fit two sides of the experiment, each standardized or not."""
        attempts = caught(_scaled, a, standardized[0]), caught(_scaled, b, standardized[1])
        return Sides(attempts, cause=self.experiment.cause)

    def effect(self, sides: Sides) -> Effect:
        return effects.effect_of(sides.unaligned, self.scenario.equal_axes)

    @cached_property
    def at_equal_scaling(self) -> dict[bool, Effect]:
        """The experiment's own effect, by whether both sides are standardized."""
        a, b = self.experiment.a, self.experiment.b
        always = self.scenario.about_scaling
        return {on: self.effect(self.sides(a, b, (on, on or always))) for on in (False, True)}

    @cached_property
    def of_scaling(self) -> Effect:
        """The effect of standardizing the table as it is."""
        a = self.experiment.a
        return self.effect(self.sides(a, a, (False, True)))

    @property
    def cure(self) -> Cure:
        return effects.cure_of(self.at_equal_scaling[False], self.at_equal_scaling[True])


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a scenario's page draws and says."""

    trials: Trials
    settings: Settings

    @property
    def scenario(self) -> Scenario:
        return self.trials.scenario

    @property
    def experiment(self) -> Experiment:
        return self.trials.experiment

    @property
    def standardized(self) -> tuple[bool, bool]:
        return self.settings[STANDARDIZE[0]], self.settings[STANDARDIZE[1]]

    @property
    def names(self) -> tuple[str, str]:
        return self.experiment.a.name, self.experiment.b.name

    @property
    def titles(self) -> tuple[str, str]:
        def title(side: str, name: str, standardized: bool) -> str:
            if self.scenario.about_scaling:
                name = f"{'Correlation' if standardized else 'Covariance'} matrix"
            return f"{side}: {name}, {scaling_of(standardized)}"

        a, b = map(title, "AB", self.names, self.standardized)
        return a, b

    @cached_property
    def sides(self) -> Sides:
        """The two sides as they are drawn."""
        return self.trials.sides(self.experiment.a, self.experiment.b, self.standardized)

    @property
    def comparison(self) -> Comparison | None:
        return self.sides.comparison

    @property
    def _scaled_alike(self) -> bool:
        return self.standardized[0] == self.standardized[1]

    @property
    def has_two_causes(self) -> bool:
        return not (self._scaled_alike or self.scenario.about_scaling)

    @property
    def _own_effect(self) -> Effect:
        """The experiment's effect, with both sides scaled as B is."""
        return self.trials.at_equal_scaling[self.standardized[1]]

    def _facts(self, c: Comparison) -> Facts:
        """Return the drawn pair's facts, with only the causes that have a part in it."""
        causes = [self.experiment.cause]
        if self.scenario.about_scaling and self._scaled_alike:
            causes = []
        elif self.has_two_causes:
            causes = [*causes * (self._own_effect is not Effect.NONE), "standardizing"]
        return replace(c.facts, causes=tuple(causes))

    @cached_property
    def headline(self) -> str:
        """What differs between the two plots that are drawn."""
        c = self.comparison
        if c is None:
            failed = "A" if "A" in self.sides.errors else "B"
            return self.experiment.nothing_left or f"{failed} cannot be fitted, so it has no plot."
        facts = self._facts(c)
        return effects.scenario_headline(
            c, facts, self.scenario.equal_axes, self.scenario.clauses(facts)
        )

    @cached_property
    def explanation(self) -> str:
        """The reason for the headline in a line or, of two causes, the part of each."""
        if self.comparison is None:
            return "A plot needs at least two rows, and a column that varies among them."
        if not self.has_two_causes:
            return self.scenario.explain(self.comparison, self.settings)
        return (
            f"With both sides {scaling_of(self.standardized[1])}, {self.experiment.cause} "
            f"{self._own_effect.value}. Standardizing alone {self.trials.of_scaling.value}."
        )

    @property
    def cure(self) -> str:
        """The answer to the scenario's `cure_question`, whichever boxes are ticked."""
        if self.scenario.about_scaling:
            return "It turns the covariance matrix into the correlation matrix."
        return f"{effects.CURE_IN_WORDS[self.trials.cure]} {self.experiment.uncured}".strip()

    @property
    def lines(self) -> list[tuple[str, str]]:
        """The three lines under the headline, each as a lead and a text."""
        return [
            ("What was done:", self.experiment.done),
            ("Each cause:" if self.has_two_causes else "Behind it:", self.explanation),
            (self.scenario.cure_question, self.cure),
        ]

    @property
    def answer(self) -> str:
        """The verdict in a few words, for a card of the overview."""
        if self.standardized[0]:
            return effects.STANDARDIZED_ANSWERS[self.trials.cure]
        return effects.UNSCALED_ANSWERS[self.trials.at_equal_scaling[False]]

    @cached_property
    def exhibits(self) -> Sequence[Exhibit]:
        return self.scenario.exhibits(self.comparison, self.settings) if self.comparison else ()
