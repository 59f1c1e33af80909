"""The fields of a recipe that stand for steps. No other module needs to know of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pca_core.errors import InputError
from pca_core.steps.contract import Step
from pca_core.steps.effects import CenterWithin
from pca_core.steps.naming import features_named
from pca_core.steps.normalizations import SNV, CenterRows, Total
from pca_core.steps.series import Difference
from pca_core.steps.spectra import Smooth
from pca_core.steps.transforms import CLR, Log, Sqrt
from pca_core.steps.units import Units

TRANSFORMS: dict[str, Log | Sqrt | CLR] = {
    "log": Log(),
    "log1p": Log(1),
    "sqrt": Sqrt(),
    "clr": CLR(),
}
NORMALIZATIONS: dict[str, Step] = {"total": Total(), "center": CenterRows(), "snv": SNV()}
DIFFERENCES = {"difference": Difference(), "log-return": Difference(log=True)}
SHORTHAND = (
    "units",
    "transform",
    "normalize",
    "smooth_window",
    "smooth_order",
    "derivative",
    "difference",
    "order_by",
    "center_within",
)


def _transforms(transform: str | Mapping[str, str]) -> list[Step]:
    if isinstance(transform, str):
        return [] if transform == "none" else [TRANSFORMS[transform]]
    columns: dict[str, list[str]] = {}
    for column, name in transform.items():
        if name != "none":
            columns.setdefault(name, []).append(column)
    return [replace(TRANSFORMS[name], columns=some) for name, some in columns.items()]


def expand(given: Mapping[str, Any]) -> list[Step]:
    """The steps that these fields stand for. A setting that does nothing gives none."""
    steps: list[Step] = []
    if factors := {name: factor for name, factor in given["units"].items() if factor != 1}:
        steps.append(Units(factors))
    steps += _transforms(given["transform"])
    if given["normalize"] != "none":
        steps.append(NORMALIZATIONS[given["normalize"]])
    if given["smooth_window"]:
        steps.append(Smooth(given["smooth_window"], given["smooth_order"], given["derivative"]))
    elif given["derivative"]:
        raise InputError("A derivative needs a smoothing window.")
    if given["difference"] != "none":
        steps.append(replace(DIFFERENCES[given["difference"]], order_by=given["order_by"]))
    if given["center_within"] is not None:
        steps.append(CenterWithin(given["center_within"]))
    return steps


def _fields_for(step: Step, found: Mapping[str, Any]) -> dict[str, Any]:
    """Guess the fields that stand for a step. `found` has those of the steps before it."""
    for name, transform in TRANSFORMS.items():
        if step == transform:
            return {"transform": name}
        if (columns := features_named(step)) and step == replace(transform, columns=columns):
            earlier = found.get("transform")
            named = earlier if isinstance(earlier, dict) else {}
            return {"transform": named | dict.fromkeys(columns, name)}
    match step:
        case Units(factors):
            return {"units": factors}
        case Smooth(window, order, derivative):
            return {"smooth_window": window, "smooth_order": order, "derivative": derivative}
        case Difference(log, order_by):
            return {"difference": "log-return" if log else "difference", "order_by": order_by}
        case CenterWithin(label):
            return {"center_within": label}
    names = [name for name, each in NORMALIZATIONS.items() if each == step]
    return {"normalize": names[0]} if names else {}


def abbreviate(steps: Sequence[Step], blank: Mapping[str, Any]) -> dict[str, Any] | None:
    """Invert `expand`: find fields that stand for these steps. `blank` has the defaults."""
    fields: dict[str, Any] = {}
    for step in steps:
        fields |= _fields_for(step, fields)
    return fields if expand({**blank, **fields}) == list(steps) else None
