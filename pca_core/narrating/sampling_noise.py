"""What resampling found, in sentences."""

from collections.abc import Mapping

import numpy as np

from pca_core.comparing import summary
from pca_core.comparing.facts import KEPT, Facts, near_ties
from pca_core.data.dataset import columns_in_words
from pca_core.fitting.fit import Fit
from pca_core.inference.covariates import beyond
from pca_core.inference.stability import MIN_ROWS_TO_RESAMPLE, NoiseFloor, Stability
from pca_core.wording import at_least, at_most, count, listing

# Fewer resamples than this share can hardly move a 95th percentile.
_NOTICEABLE = 0.01


def _axes(by_side: Mapping[str, list[str]]) -> str:
    """Name some components of each side, as in `PC1 and PC2 in A, and PC1 in B`."""
    named = {side: listing(names) for side, names in by_side.items() if names}
    if len(named) == 2 and named["A"] == named["B"]:
        return f"each side's own {named['A']}"
    return ", and ".join(f"{names} in {side}" for side, names in named.items())


def stability_headline(floor: NoiseFloor) -> str:
    """Say for each side whether PC1 and PC2 would order the rows the same way in another sample.

    It says nothing of a side whose resamples cannot be trusted. The caveats must follow.
    """
    limits = {
        side: result.correlation_limits
        for side, result in floor.results.items()
        if side not in floor.distrusted
    }
    if not limits:
        return "Resampling cannot tell whether another sample would order the rows the same way."
    firm = _axes({side: list(r.index[r >= KEPT]) for side, r in limits.items()})
    loose = _axes({side: list(r.index[r < KEPT]) for side, r in limits.items()})
    if not firm:
        return f"Another sample could order the rows differently along {loose}."
    text = f"Another sample would order the rows much the same way along {firm}."
    return f"{text} Along {loose}, it might not." if loose else text


def score_limits(floor: NoiseFloor) -> str:
    """Give the figures behind `stability_headline`."""
    limits = "; ".join(
        f"in {side}, "
        + listing(f"{at_least(r)} on {name}" for name, r in result.correlation_limits.items())
        for side, result in floor.results.items()
    )
    return (
        f"The correlation with the plotted scores that 95% of resamples of {floor.units} reach: "
        f"{limits}. From {KEPT} on, the order counts as the same."
    )


def caveats(floor: NoiseFloor) -> list[str]:
    """The sentences that go wherever a limit is quoted."""
    sentences = []
    if floor.too_short:
        sentences.append(
            f"In {listing(floor.too_short)}, under {MIN_ROWS_TO_RESAMPLE} rows are too few to "
            "resample."
        )
    if floor.too_slow:
        sentences.append(
            f"Resampling {listing(floor.too_slow)} takes a while, so it is left to the Stability "
            "page."
        )
    if floor.distrusted:
        sentences.append(
            f"Do not trust the resampling limit for {' or '.join(floor.distrusted)}: the rows "
            "drift like a time series, and resampling takes them to be independent."
        )
    if few := [each.n_subjects for each in floor.designs if each.n_subjects < MIN_ROWS_TO_RESAMPLE]:
        sentences.append(f"With only {min(few)} subjects, the resampling limit is rough.")
    if any(len(fitted.columns) > fitted.n_rows for fitted in floor.fits.values()):
        sentences.append("With more columns than rows, the resampling limit is rough.")
    if any(fitted.data.on_dask for fitted in floor.fits.values()):
        sentences.append("The resampling limit is judged from a sample of the rows.")
    if fixed := floor.held_fixed:
        sentences.append(f"Resampling holds {listing(fixed)} fixed.")
    for side, result in floor.results.items():
        if result.n_reused > _NOTICEABLE * result.n_resamples:
            sentences.append(
                f"In {result.n_reused:,} of {side}'s {result.n_resamples:,} resamples a step "
                "could not learn again, so the limit may be too small."
            )
    return sentences


def with_limit(facts: Facts, floor: NoiseFloor) -> str:
    """Give a comparison's figures, with the resampling limit and all that qualifies them."""
    if facts.turn is None:
        return summary.in_detail(facts)
    beside = ""
    if floor.degrees is not None:
        beside = f"resampling {floor.units} alone turns them by up to {at_most(floor.degrees)}"
    return summary.in_detail(facts, beside, caveats(floor))


def components_for(fitted: Fit, share: float) -> int:
    """The fewest components that reach this cumulative share."""
    return min(
        int(np.searchsorted(np.cumsum(fitted.all_shares), share - 1e-12)) + 1,
        fitted.most_components,
    )


def components(fitted: Fit, result: Stability) -> list[str]:
    kept = result.n_components
    needed = [components_for(fitted, share) for share in (0.8, 0.9, 0.95)]
    reach = f"80%, 90% and 95% of the {fitted.share_of} takes {listing(needed)} components"
    if needed[0] == needed[-1]:
        reach = f"80% or even 95% of the {fitted.share_of} takes {count(needed[0], 'component')}"
    lines = [
        f"Keep {count(kept, 'component')}: {'it stands' if kept == 1 else 'they stand'} above "
        "chance."
        if kept
        else "No component stands above chance.",
        f"To reach {reach}.",
    ]
    if later := beyond(fitted, max(kept, 1)):
        places = listing(
            f"{name} lies in PC{k + 1}"
            for name, k in sorted(later.items(), key=lambda item: item[1])
        )
        lines[0] += f" But look further for your labels: {places}."
    if ties := near_ties(fitted, min(max(kept, 2), len(result.share_intervals))):
        pairs = "; ".join(f"PC{k} and PC{k + 1}" for k in ties)
        lines.append(f"Nearly tied, so that only their plane is meaningful: {pairs}.")
    return lines


def unclear_weights(result: Stability, component: str) -> list[str]:
    """The columns whose interval includes 0."""
    low, high = result.weights_low[component], result.weights_high[component]
    return list(low.index[(low <= 0) & (high >= 0)])


def weights(fitted: Fit, result: Stability, component: str) -> str:
    names = unclear_weights(result, component)
    if not names:
        return f"Every weight in {component} can be told from zero."
    shown = columns_in_words(fitted.data, names, 5)
    return (
        f"{len(names):,} of {count(len(fitted.columns), 'weight')} in {component} cannot be told "
        f"from zero: {shown}."
    )
