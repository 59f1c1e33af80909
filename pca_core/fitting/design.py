"""The design of a fit's rows: their subjects, and whether a step removed the subjects' effect."""

from collections.abc import Iterable
from dataclasses import replace

from pca_core.data.dataset import Dataset
from pca_core.data.variables import variable
from pca_core.fitting.stages import Stage
from pca_core.numerics.arrays import Array
from pca_core.numerics.design import Design
from pca_core.steps.contract import Family, Step, labels_needed


def design_at(data: Dataset, positions: Array, steps: Iterable[Step] = ()) -> Design:
    """Return the design of some of a table's rows, after these steps."""
    subjects = data.subjects(positions)
    if subjects is None:
        return Design(len(positions))
    design = Design.of(subjects, data.subject)
    effects = (step for step in steps if step.family is Family.EFFECTS)
    for name in (name for step in effects for name in labels_needed(step)):
        by = variable(data.row_labels, name, positions)
        if by.levels is not None and design.take(by.known).names_subjects(by.values):
            return replace(design, removed=True)
    return design


def design_of(rows: Stage) -> Design:
    return design_at(rows.cleaned.data, rows.positions, (each.step for each in rows.fitted_steps))
