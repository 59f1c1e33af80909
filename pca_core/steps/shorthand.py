"""The fields of a recipe that stand for steps. No other module needs to know of them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pca_core.errors import InputError
from pca_core.steps.contract import Step
from pca_core.steps.effects import CenterWithin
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


def _candidates(given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each way to choose another difference or transform."""
    for name in ("none", *DIFFERENCES):
        yield {"difference": name}
    current = given["transform"]
    for new in TRANSFORMS:
        if isinstance(current, str):
            yield {"transform": new}
        else:
            for old in TRANSFORMS:
                yield {"transform": {k: new if v == old else v for k, v in current.items()}}


def change_giving(given: Mapping[str, Any], wanted: Sequence[Step]) -> dict[str, Any] | None:
    """A change to one of these fields after which they stand for the wanted steps, if any."""
    for change in _candidates(given):
        if expand({**given, **change}) == list(wanted):
            return change
    return None


def transform_with(
    current: str | Mapping[str, str], features: Sequence[str], columns: Collection[str], name: str
) -> str | dict[str, str]:
    """The field `transform`, changed so that these columns get the named one."""
    if isinstance(current, str):
        names = dict.fromkeys(features, current)
    else:
        names = {feature: current.get(feature, "none") for feature in features}
    names |= dict.fromkeys(columns, name)
    if set(names.values()) == {name}:
        return name
    return {column: each for column, each in names.items() if each != "none"}
