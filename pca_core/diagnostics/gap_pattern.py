"""The check for a component, or a separation of groups, that the filled cells may have made."""

from collections.abc import Iterator

import numpy as np

from pca_core.data.labels import GROUPS
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import setting
from pca_core.fitting.fit import Fit
from pca_core.fitting.stages import design_of
from pca_core.inference.covariates import filled_share, on_complete_columns
from pca_core.inference.filled_cells import rests_on_fill
from pca_core.inference.separation import FOLLOWS, on_screen, whole_percent
from pca_core.numerics.arrays import Array
from pca_core.numerics.association import by_amount
from pca_core.wording import capitalized, count, groups_of

# Later components are seldom plotted.
_LEADING = 3
# Each label costs a test of separation on two fits.
_MOST_LABELS = 5
# A strict significance level, because the best of several components is tested.
_ALPHA = 0.001
# On the complete columns, the leading components together must stay below this part of the R².
_REMAINS = 0.5


def _r2(fitted: Fit, share: Array) -> Array:
    return by_amount(fitted.score_array(fitted.rank_within(_LEADING)), share)


def following_missing(fitted: Fit) -> tuple[int, float] | None:
    """Find the leading component that follows the rows' share of filled cells, and its R²."""
    share = filled_share(fitted)
    if share is None:
        return None
    r2 = _r2(fitted, share)
    k = int(r2.argmax())
    predictor = design_of(fitted.rows).predictor(share, are_groups=False)
    if r2[k] <= max(FOLLOWS, predictor.chance_r2(_ALPHA)):
        return None
    complete = on_complete_columns(fitted.data, fitted.recipe)
    if complete is None or _r2(complete, share).sum() >= _REMAINS * r2[k]:
        return None
    return k, float(r2[k])


def only_with_fill(fitted: Fit, label: str | None, components: tuple[int, int]) -> str:
    """Say in a clause that a plot shows the label only with the filled cells; empty if not so."""
    filled = filled_share(fitted)
    judged = None if filled is None else on_screen(fitted, label, components)
    if judged is None or not rests_on_fill(judged, fitted.data, fitted.recipe, filled):
        return ""
    if not judged.has_groups:
        return f"the plot follows {judged.by.name} only with the filled cells"
    verb = "stand apart" if judged.clear else "show"
    return f"{groups_of(judged.by.name)} {verb} only with the filled cells"


def gap_pattern(context: CheckContext) -> Iterator[Finding]:
    fitted, data = context.fitted, context.data
    if filled_share(fitted) is None:
        return
    found = following_missing(fitted)
    labels = [name for name in data.labels if data.role(name) == GROUPS][:_MOST_LABELS]
    groups = next(filter(None, (only_with_fill(fitted, name, (0, 1)) for name in labels)), "")
    if not found and not groups:
        return
    cleaned = fitted.rows.cleaned
    has_missing = np.any([np.isnan(values).any(axis=0) for values in cleaned.arrays()], axis=0)
    names = [cleaned.features[j] for j in np.flatnonzero(has_missing)]
    complete = count(int(np.sum(~has_missing)), "complete column")
    details = []
    if found:
        k, r2 = found
        claim = f"PC{k + 1} follows how many of a row's values were missing and filled."
        details.append(
            f"That accounts for {whole_percent(r2)} of its variance. On the {complete} alone, no "
            "leading component follows it, so the fill may have made it."
        )
        if groups:
            details.append(f"{capitalized(groups)}.")
    else:
        claim = f"{capitalized(groups)}."
        details.append(f"Much less shows on the {complete} alone.")
    action, fix = f"Keep only the {complete}", setting(max_missing=0)
    yield context.finding("gap-pattern", names, claim, action, fix, detail=" ".join(details))
