"""What a scenario means for the user's own table and result."""

from pca_core.comparing.comparison import Comparison
from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.data.derived import in_memory
from pca_core.diagnostics.checks import CHECKS
from pca_core.diagnostics.finding import CheckContext
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.scenarios.effects import Effect, effect_of
from pca_core.scenarios.parts import Scenario, Settings, is_standardized
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import percent


@cached(8)
def real_case(data: Dataset, recipe: Recipe, codes: tuple[str, ...], absent: str) -> str:
    """Report the first finding with one of these codes, or else that there is no `absent`."""
    fitted = caught(Fit.of, in_memory(data), recipe)
    if not isinstance(fitted, Fit):
        return ""
    context = CheckContext(fitted)
    findings = [finding for code in codes for finding in CHECKS[code].run(context)]
    if not findings:
        return f"In your table, the checks find no {absent}."
    first, *others = findings
    if first.code == "dominant-scale":
        # The page's charts show shares of the variance, and the finding one of PC1's weight.
        share = percent(fitted.column_shares[first.columns[0]])
        return f"In your table as measured, {first.columns[0]} holds {share} of the variance."
    more = f" The checks find {len(others):,} more." if others else ""
    return f"In your table: {first.claim}{more}"


def on_result(scenario: Scenario, data: Dataset, recipe: Recipe, settings: Settings) -> str:
    """Make the scenario's change to the user's table, refit its whole recipe, and report."""
    before = caught(Fit.of, data, recipe)
    if not isinstance(before, Fit) or not (changed := scenario.apply(data, recipe, settings)):
        return ""
    after = caught(Fit.of, *changed)
    c = Comparison(before, after, scenario.title) if isinstance(after, Fit) else None
    effect = effect_of(c, scenario.equal_axes)
    scaled = f"Your result on Compare is {SCALINGS[recipe.scale].label}"
    if scenario.about_scaling:
        other = "covariance" if is_standardized(before) else "correlation"
        return f"{scaled}. With {other}, its plot would {effect.would}."
    if effect is Effect.NONE and is_standardized(before) and scenario.cured_by_scaling:
        return f"{scaled}, so it would not change."
    if any(not step.fills_missing for step in recipe.pipeline):
        return f"After the steps of your result on Compare, the plot would {effect.would}."
    return f"{scaled}. There, the plot would {effect.would}."
