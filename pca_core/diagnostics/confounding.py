"""Checks on the labels: a removed effect takes another along, or the subjects hide one."""

from collections.abc import Iterator
from functools import partial

from pca_core.data.labels import GROUPS, TIME, variable
from pca_core.data.limits import FREQUENCY_SAMPLE_ROWS
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import without_effect
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.inference.covariates import Confounding, confounding
from pca_core.inference.separation import on_screen
from pca_core.numerics.arrays import sample_rows
from pca_core.steps.contract import Family, Step, labels_named, labels_needed
from pca_core.steps.effects import CenterWithin, RegressOut
from pca_core.steps.recipe import Recipe, with_pipeline
from pca_core.wording import percent

# Each label costs a test, so only the first are checked.
_MOST_LABELS = 30


def _removes(step: Step, label: str) -> bool:
    return step.family is Family.EFFECTS and labels_needed(step) == [label]


def _left_in(label: str, recipe: Recipe) -> Recipe:
    if not any(_removes(step, label) for step in recipe.pipeline):
        return recipe
    return with_pipeline(recipe, [step for step in recipe.pipeline if not _removes(step, label)])


def _keeping(label: str, kept: str, recipe: Recipe) -> Recipe:
    if not any(_removes(step, label) for step in recipe.pipeline):
        return recipe
    steps = [
        RegressOut(label, [*labels_named(step)[1:], kept]) if _removes(step, label) else step
        for step in recipe.pipeline
    ]
    return with_pipeline(recipe, steps)


def _on_pc1(fitted: Fit, label: str) -> float:
    by = variable(fitted.rows.labels, label, fitted.rows.positions)
    return float(by.explains(fitted.score_array(1))[0])


def _finding(context: CheckContext, found: Confounding) -> Finding:
    removed = found.removed
    lost = found.lost
    claim = f"Removing {removed} also removes part of {lost}."
    detail = f"The two share {percent(found.tie)} of their variation."
    left_in = caught(Fit.of, context.data, _left_in(removed, context.recipe))
    if isinstance(left_in, Fit):
        detail += (
            f" Of PC1's variance, {lost} accounts for {percent(_on_pc1(left_in, lost))} with "
            f"{removed} left in, and {percent(_on_pc1(context.fitted, lost))} with it removed."
        )
    if found.keepable:
        detail += (
            f" Keeping {lost} prevents that, but can manufacture its separation even from pure "
            "noise: the plot is then no evidence of it."
        )
        action, fix = f"Remove {removed}, but keep {lost}", partial(_keeping, removed, lost)
    else:
        detail += " In this design the two cannot be told apart."
        action, fix = f"Leave {removed} in", partial(_left_in, removed)
    labels = removed, lost
    return context.finding("confounded", labels, claim, action, fix, detail=detail, serious=True)


def confounded(context: CheckContext) -> Iterator[Finding]:
    effects = [step for step in context.recipe.pipeline if step.family is Family.EFFECTS]
    named = {label for step in effects for label in labels_named(step)}
    positions = context.fitted.rows.positions
    positions = positions[sample_rows(len(positions), FREQUENCY_SAMPLE_ROWS)]
    others = [label for label in context.data.labels[:_MOST_LABELS] if label not in named]
    for removed in dict.fromkeys(label for step in effects for label in labels_needed(step)):
        for lost in others:
            if found := confounding(context.fitted.rows.labels, removed, lost, positions):
                yield _finding(context, found)


def paired(context: CheckContext) -> Iterator[Finding]:
    """Find the first grouping whose effect within the subjects their differences hide."""
    data, subject = context.data, context.data.subject
    if subject is None:
        return
    for label in data.labels[:_MOST_LABELS]:
        if label == subject or data.role(label) not in (GROUPS, TIME):
            continue
        separation = on_screen(context.fitted, label, (0, 1))
        if separation and separation.hidden_by_subjects:
            yield context.finding(
                "paired",
                (subject, label),
                f"Differences from one {subject} to the next hide the effect of {label}.",
                f"Center within {subject}, which removes those differences",
                partial(without_effect, CenterWithin(subject)),
                serious=True,
            )
            return
