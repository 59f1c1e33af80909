"""The check for a PC1 that only says how large each row is."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from pca_core.comparing.row_totals import is_normalized
from pca_core.diagnostics.finding import Finding, Subject
from pca_core.steps.contract import Step
from pca_core.steps.normalizations import PER_MILLION, SNV, Total
from pca_core.steps.order import caution, log_before_totals
from pca_core.steps.recipe import Recipe, with_pipeline
from pca_core.uncertainty.kinds import TableKind, row_total_artifact, table_facts
from pca_core.wording import percent


def _normalized(kind: TableKind, recipe: Recipe) -> Recipe:
    """The recipe with a normalization ahead of any transform."""
    pipeline = recipe.pipeline
    if is_normalized(pipeline):
        return recipe
    if log_before_totals(pipeline) and (mistake := caution(pipeline)):
        return with_pipeline(recipe, mistake.mended)
    step: Step = Total(PER_MILLION)
    if kind is TableKind.SPECTRA:
        # SNV gives negative values, which no log or root can take.
        needs_amounts = any(each.needs_amounts for each in pipeline)
        step = Total() if needs_amounts else SNV()
    ahead = list(takewhile(lambda each: each.reads_raw_values, pipeline))
    return with_pipeline(recipe, [*ahead, step, *pipeline[len(ahead) :]])


def row_total(subject: Subject) -> Iterator[Finding]:
    found = row_total_artifact(subject.fitted)
    kind = table_facts(subject.data, subject.recipe).kind
    if found is None or kind is None:
        return
    cause = (
        "sequencing depth or sampling effort"
        if kind is TableKind.COUNTS
        else "light scatter or path length"
    )
    which = "whose logs" if found.logged else "which"
    message = (
        f"PC1 mostly follows the rows' totals, {which} account for {percent(found.r2)} of its "
        f"variance. In {kind.value}, a total usually reflects {cause}."
    )
    yield subject.finding(
        "row-total", (), message, "Normalize the rows first", partial(_normalized, kind)
    )
