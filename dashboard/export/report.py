"""One HTML file that needs no network."""

import datetime
import os
import platform
import re
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2

import pca_core
from dashboard.charts.colors import color_in
from dashboard.charts.comparison_figures import (
    exhibit_figure,
    exported_options,
    plot_options,
    scenario_chart,
    scenario_data,
    supporting_figures,
)
from dashboard.charts.figure import Figure
from dashboard.charts.result_figure import FIGURES, result_figure, result_methods
from dashboard.charts.score_plots import score_plots
from dashboard.charts.turning import turning_figure
from dashboard.export.rendering import render
from pca_core import Dataset, Fit, InputError
from pca_core.comparing.summary import in_detail
from pca_core.data.dataset import rows_are_numbered
from pca_core.data.derived import reading_notes
from pca_core.diagnostics import DataCheck, data_check
from pca_core.diagnostics.checks import CHECKS
from pca_core.diagnostics.finding import effect_in_words
from pca_core.exploring.first_look import notes_on
from pca_core.inference.separation import further
from pca_core.inference.stability import noise_floor
from pca_core.narrating.figures import axes_summary
from pca_core.narrating.sampling_noise import with_limit
from pca_core.narrating.verdict import verdict
from pca_core.progress import Progress
from pca_core.saving.analysis import Analysis, Pin
from pca_core.saving.carrying import pin_for
from pca_core.saving.choices import Choices
from pca_core.scenarios import SCENARIOS, for_your_result, in_your_table, run, starting_recipe
from pca_core.scenarios.parts import Exhibit
from pca_core.wording import count

# How every report begins, those of earlier releases too.
_HEAD = re.compile(rb"<!doctype html>.*default-src 'none'.*<title>PCA of ", re.DOTALL)
_HEAD_BYTES = 1024
# That of the charts of shares beside a scenario's plots, in pixels.
_SCENARIO_HEIGHT = 260


@dataclass
class Section:
    """`figures` and `tables` are shown, and `details` and `more_figures` are folded."""

    title: str
    headline: str = ""
    lines: list[str] = field(default_factory=list)
    recipes: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[Exhibit] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    more_figures: list[Figure] = field(default_factory=list)


def _on_a_page(choices: Choices, data: Dataset, marked: tuple[str, ...] = ()) -> Figure:
    """Draw a result's figure. That for two columns would be wider than the report."""
    size = "slide" if choices.size == "two-columns" else choices.size
    return result_figure(replace(choices, size=size), data, marked)


def _comparison(data: Dataset, pin: Pin) -> Section:
    choices = pin.choices.drawable(data)
    sides = choices.sides(data)
    c, fits = sides.compare(), sides.fits
    outcome = verdict(c, choices.color, choices.axes)
    caution = data_check(c.b.data, c.b.recipe).caution
    lines = [f"Caution on B: {caution.claim}"] if caution else []
    for side, fitted in fits.items():
        summary = axes_summary(fitted, choices.axes)
        words = [summary]
        if side in outcome.separations:
            words = [outcome.captions[side], summary, further(outcome.separations[side])]
        words += fitted.notes
        lines.append(f"{side}: {' '.join(filter(None, words))}")
    lines += c.b.data.pairing.matched[:1]
    color = color_in(choices, data)
    options = exported_options(c, choices.axes).styled(choices)
    figures = [score_plots(fits, color, options)]
    # The plots above are the scores in the table's own words.
    if choices.figure != "scores" or choices.rename:
        figures.append(_on_a_page(choices, data))
    return Section(
        pin.name,
        outcome.headline,
        lines,
        figures=figures,
        details=[in_detail(outcome.facts)],
        more_figures=list(supporting_figures(c, color, choices.axes)),
    )


def _scenario(data: Dataset, pin: Pin, key: str) -> Section:
    recipe = starting_recipe(pin.choices, pin.settings)
    on = scenario_data(data, recipe, pin.choices.color, pin.settings.get("classic") is True)
    outcome = run(key, on.table, pin.settings)
    about = f"{SCENARIOS[key].question} A what-if on {on.table.name}. {on.note}".strip()
    lines = [outcome.cure, outcome.aside]
    if not on.classic:
        own, b = pin.choices.table("B", data) or data, pin.choices.b
        lines += [in_your_table(key, own, b), for_your_result(key, own, b, pin.settings)]
    section = Section(pin.name, outcome.headline, [*filter(None, lines), about])
    if c := outcome.comparison:
        size = exported_options(c).width, _SCENARIO_HEIGHT
        options = replace(plot_options(outcome, *size), titles=outcome.titles)
        section.details.append(in_detail(c.facts))
        section.figures.append(scenario_chart(outcome, outcome.sides.fits, on.color, options))
        if turning := turning_figure(key, outcome, on.color, *size):
            section.figures.append(turning)
    for exhibit in outcome.exhibits:
        if figure := exhibit_figure(exhibit):
            section.figures.append(figure)
        else:
            section.tables.append(exhibit)
    return section


def _recipe(choices: Choices, side: str) -> str:
    words = choices.recipe(side).describe()
    if side == "B" and choices.against:
        words += f" (on the second table, {choices.against})"
    if among := choices.chosen_among(side):
        words += f" (chosen in Explore, from {count(among, 'recipe')})"
    return words


def _section(data: Dataset, pin: Pin) -> Section:
    pin, left_out = pin_for(pin, data)
    try:
        section = _scenario(data, pin, pin.scenario) if pin.scenario else _comparison(data, pin)
    except InputError as error:
        section = Section(pin.name, f"This comparison cannot be made. {error}")
    if left_out:
        section.lines.insert(0, " ".join(["This pin does not fit the table.", *left_out]))
    if not pin.scenario:
        section.recipes = [_recipe(pin.choices, side) for side in "AB"]
    return section


@dataclass(frozen=True)
class Result:
    """The chosen side, with the chosen `figure` and the `others`."""

    figure: Figure
    others: list[Figure]
    recipe: str
    paragraph: str
    check: DataCheck


def _result(
    data: Dataset,
    analysis: Analysis,
    chosen: Fit,
    marked: tuple[str, ...],
    progress: Progress | None,
) -> Result:
    choices = analysis.choices.without_absent_labels(data).drawable(data)
    # The user's title is that of the chosen figure.
    others = (replace(choices, figure=key, title=None) for key in FIGURES if key != choices.figure)
    return Result(
        _on_a_page(choices, data, marked),
        [_on_a_page(each, data, marked) for each in others],
        chosen.describe(),
        result_methods(choices, chosen, choices.words),
        data_check(chosen.data, chosen.recipe, progress),
    )


@cache
def _scripts() -> str:
    bundle = render("bundle").decode()
    return bundle.replace("</script", "<\\/script").replace("<!--", "\\x3C!--")


def html(
    data: Dataset,
    analysis: Analysis,
    notices: Sequence[str] = (),
    progress: Callable[[str], Progress | None] = lambda _: None,
    marked: tuple[str, ...] = (),
) -> str:
    """Write the report. The result's score plot names the `marked` rows.

    `progress` is called with the name of each long task, and may give a way to follow it.
    """
    # Another process bundles the scripts, while this one computes.
    bundler = ThreadPoolExecutor(1)
    scripts = bundler.submit(_scripts)
    bundler.shutdown(wait=False)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    table = data.fingerprint if rows_are_numbered(data) else None
    choices = analysis.choices.drawable(data)
    on_screen = Pin("The comparison", choices, numbered_on=table)

    sides = choices.sides(data)
    # The chosen figure opens the report, so the comparison does not repeat it.
    plain = replace(choices, figure="scores", rename={})
    comparison = _section(data, replace(on_screen, choices=plain))
    if (c := sides.comparison) and comparison.figures:
        # Only this comparison is resampled: it is the slowest part of a report.
        floor = noise_floor(sides.fits, progress(f"Resampling: {on_screen.name}"))
        comparison.details = [with_limit(c.facts_on(choices.axes), floor)]
    pins = [
        Section(pin.name, lines=["This is the comparison shown above."])
        if replace(pin, name=on_screen.name) == on_screen and not pin_for(pin, data)[1]
        else _section(data, pin)
        for pin in analysis.pins
    ]
    side = choices.side
    chosen = sides.fits.get(side)
    libraries = [
        f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas", "scikit-learn", "altair")
    ]
    return environment.get_template("report.html").render(
        data=data,
        sampled=len(data.frame) < data.n_rows,
        reading_notes=reading_notes(data),
        first_look=notes_on(data, choices.a, choices.b),
        note=analysis.note,
        notices=notices,
        result=chosen
        and _result(data, analysis, chosen, marked, progress(f"Checking side {side}")),
        side=side,
        comparison=comparison,
        pins=pins,
        checks=CHECKS,
        effect=effect_in_words,
        versions=[
            f"PCA Lens {pca_core.__version__}",
            f"Python {platform.python_version()}",
            *libraries,
        ],
        today=datetime.date.today().isoformat(),
        scripts=scripts.result(),
    )


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head or bool(_HEAD.match(head))


def check_destination(path: Path) -> None:
    """Refuse a path that holds anything but an earlier report or an empty file."""
    try:
        replaceable = _is_replaceable(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    if not replaceable:
        raise InputError(
            f"{path} exists and is not a PCA Lens report, so it was left as it is. Give the "
            "report another name."
        )


def write(path: Path, text: str) -> None:
    """Replace the file in one step, so that a failed write leaves the old one whole."""
    check_destination(path)
    # Not from tempfile: its files are private to their owner, and stay so when they are moved.
    draft = path.with_name(f".pca-lens-{secrets.token_hex(8)}.tmp")
    try:
        try:
            with draft.open("x", encoding="utf-8", errors="replace") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
