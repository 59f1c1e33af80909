"""The check for a step that removes one label's effect, and takes part of another's along."""

from collections.abc import Iterator
from functools import partial

from pca_core.data.labels import variable
from pca_core.data.limits import FREQUENCY_SAMPLE_ROWS
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.errors import caught
from pca_core.fitting.fit import Fit
from pca_core.inference.covariates import Confounding, confounding
from pca_core.numerics.arrays import sample_rows
from pca_core.steps.contract import Family, Step, labels_named, labels_needed
from pca_core.steps.effects import RegressOut
from pca_core.steps.recipe import Recipe, with_pipeline
from pca_core.wording import percent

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
    message = (
        f"Removing {removed} takes part of {lost} along: the two share {percent(found.tie)} of "
        "their variation."
    )
    left_in = caught(Fit.of, context.data, _left_in(removed, context.recipe))
    if isinstance(left_in, Fit):
        message += (
            f" Of PC1's variance, {lost} accounts for {percent(_on_pc1(left_in, lost))} with "
            f"{removed} left in, and {percent(_on_pc1(context.fitted, lost))} with it removed."
        )
    if not found.keepable:
        message += " In this design the two cannot be told apart."
        action = f"Leave {removed} in"
        return context.finding(
            "confounded", (removed, lost), message, action, partial(_left_in, removed)
        )
    message += (
        f" Keeping {lost} prevents that, but can manufacture its separation even from pure noise: "
        "the plot is then no evidence of it."
    )
    fix = partial(_keeping, removed, lost)
    return context.finding(
        "confounded", (removed, lost), message, f"Remove {removed}, but keep {lost}", fix
    )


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
