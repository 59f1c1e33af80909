"""The check for columns that span orders of magnitude."""

from collections.abc import Iterator

from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import transformed
from pca_core.fitting.outliers import Reason, dominating
from pca_core.fitting.skewness import skewness
from pca_core.wording import percent


def skew(context: CheckContext) -> Iterator[Finding]:
    """Report skewed columns. That is serious if their largest values make an axis of the plot."""
    if not (found := skewness(context.fitted)):
        return
    names = context.names(found.columns, 2)
    tails = [
        f"The few most extreme rows make {percent(rows.share)} of PC{k + 1}'s variance. They are "
        "the tail of a skewed distribution, and make no axis after the transform."
        for k in (0, 1)
        if (rows := dominating(context.fitted, k)) and rows.reason is Reason.HEAVY_TAIL
    ]
    which = "all columns" if found.is_general else context.names(found.columns)
    yield context.finding(
        "skew",
        found.columns,
        f"{names} {'span' if found.columns[1:] else 'spans'} orders of magnitude, so the largest "
        "values count most.",
        f"Take the {found.step.label} of {which}",
        transformed(context.data.features, found.to_transform, found.step),
        detail=tails[0] if tails else "",
        serious=bool(tails),
    )
