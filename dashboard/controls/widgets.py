"""Controls and displays that several pages share."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.charts.figure import Figure
from dashboard.controls import layout
from dashboard.private_api import read_state, take_upload
from pca_core import InputError
from pca_core.data.names import conversion
from pca_core.progress import Progress
from pca_core.scenarios.parts import MENU_ENTRIES

Change = Callable[[Any], object]
SIDE_COLORS = {"A": "blue", "B": "orange"}
# A menu's entry for None. Streamlit lets the user clear only a control whose default is empty.
NOTHING = ""
# In seconds. Without the delay, a bar would flash by at every click.
_PROGRESS_DELAY, _PROGRESS_INTERVAL = 0.6, 0.1
_MARKUP = re.compile(r"[\\`*{}\[\]<>#|~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
# Streamlit turns these into emoji, icons, arrows and links even when they are escaped.
_REWRITTEN = re.compile(r"(?i):(?=[\w+/-]+[:\[{]|//)|[-<>~](?=[->=])|www(?=\.)|@")

_AFTER_RUN = Path(__file__).with_name("after_run.js").read_text("utf-8")
_COPY = Path(__file__).with_name("copy.js").read_text("utf-8")
_COPY_STYLE = """button {
    padding: 0; border: 0; background: none; cursor: pointer; font: inherit;
    color: var(--st-primary-color);
}"""


def plain(text: object) -> str:
    """Escape a text so that Markdown shows it as typed. Every user's text goes through here."""
    line = _REWRITTEN.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def action(function: Callable[..., object], *args: Any, **kwargs: Any) -> Callable[[], None]:
    """Make a callback that calls `function`, and shows its InputError as a notice."""

    def run() -> None:
        try:
            function(*args, **kwargs)
        except InputError as error:
            read_state("session").notify(str(error))

    return run


@dataclass
class _Control:
    """A control in the browser: its key, the value it was created with, and what it shows now."""

    key: str
    first: Any
    shown: object


def _control(
    name: str, value: Any, change: Change, look: Change = lambda value: value
) -> tuple[_Control, Callable[[], None]]:
    """Return the control that shows `value`, and the callback that reports its edits to `change`.

    A value that is written to a control's state is sent only once. A closed popover or an
    interrupted run misses it, and the browser then reports its old value as if it were an edit.
    So that state is never written. The value is the control's default, which every run sends, and
    a value that did not come from the control gets a new control, under a new key.

    `look` turns a value into what the browser holds for it, such as a menu's label.
    """
    controls: dict[str, _Control] = st.session_state.setdefault("controls", {})
    old = controls.get(name)
    if old and old.shown == look(value) and old.key in st.session_state:
        control = old
    else:
        # Random, because a browser keeps its controls when the server restarts.
        control = controls[name] = _Control(f"{name} #{secrets.token_hex(4)}", value, look(value))

    def edited() -> None:
        new = read_state(control.key)
        if look(new) != control.shown:
            control.shown = look(new)
            change(new)

    return control, action(edited)


def bound(name: str, value: Any, change: Change) -> dict[str, Any]:
    """Return the arguments for a control that shows `value` and reports edits to `change`."""
    control, edited = _control(name, value, change)
    return {"value": value, "key": control.key, "on_change": edited}


def _one_of(name: str, labels: Mapping[Any, str], chosen: Any, change: Change) -> dict[str, Any]:
    """Return the arguments for a menu or for radio buttons, whose default is a position."""
    control, edited = _control(name, chosen, change, lambda value: (value, labels.get(value)))
    entries = list(labels)
    return {
        "options": entries,
        "index": entries.index(chosen) if chosen in labels else None,
        "format_func": lambda value: labels.get(value, value),
        "key": control.key,
        "on_change": edited,
    }


def radio(
    label: str, key: str, labels: Mapping[Any, str], chosen: Any, change: Change, **options: Any
) -> None:
    st.radio(label, **options, **_one_of(key, labels, chosen, change))


def menu(
    label: str,
    key: str,
    labels: Mapping[Any, str],
    chosen: Any,
    change: Change,
    none: str = "",
    **options: Any,
) -> None:
    """Draw a menu. With `none`, its first entry has that text and stands for None."""
    if none:
        # The browser reports a label, so an invisible character sets this one apart from any name.
        labels = {NOTHING: f"{none}\u2060", **labels}
        chosen = NOTHING if chosen is None else chosen

    def choose(new: Any) -> None:
        # The user can still click an entry that has just left the menu.
        if new in labels or options.get("accept_new_options"):
            change(None if new == NOTHING else new)

    st.selectbox(label, **options, **_one_of(key, labels, chosen, choose))


def optional_number(
    label: str, key: str, value: float | None, change: Change, **options: Any
) -> None:
    """Draw a field for a number that can be emptied, as a number input with a default cannot."""

    def typed(text: str) -> None:
        try:
            number = float(text) if text.strip() else None
        except ValueError:
            raise InputError(f"“{label}” needs a number, not {text}.") from None
        change(int(number) if number is not None and number.is_integer() else number)

    st.text_input(label, **options, **bound(key, "" if value is None else f"{value:.12g}", typed))


def _entries(names: Iterable[Any], chosen: Collection[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Return a menu's entries and options. If the names are too many to list, any can be typed."""
    first = list(islice(names, MENU_ENTRIES + 1))
    cut = len(first) > MENU_ENTRIES
    options = {"accept_new_options": True, "placeholder": "Choose, or type any name"} if cut else {}
    return list(dict.fromkeys([*first[:MENU_ENTRIES], *chosen])), options


def choose_one(
    label: str,
    key: str,
    names: Iterable[str],
    chosen: str | None,
    change: Change,
    none: str = "",
    **options: Any,
) -> None:
    """Draw a menu of the user's names. With `none`, an entry with that text stands for None."""
    entries, more = _entries(names, [] if chosen is None else [chosen])
    menu(label, key, {name: name for name in entries}, chosen, change, none, **more | options)


def choose_some(
    label: str,
    key: str,
    names: Iterable[Any],
    chosen: Collection[Any],
    change: Change,
    **options: Any,
) -> None:
    """Draw a menu in which several of the user's names can be chosen."""
    if len(chosen) > MENU_ENTRIES:
        st.button(
            f"{label}: clear all {len(chosen):,}", key=f"{key} clear", on_click=action(change, [])
        )
        return
    texts = [str(name) for name in chosen]
    entries, more = _entries(map(str, names), texts)
    # By default, Enter would take every name that resembles the typed one.
    exact: dict[str, Any] = {"select_all": False, "filter_mode": "contains"}
    options = {"placeholder": "None"} | exact | more | options
    control, edited = _control(key, texts, change, set)
    st.multiselect(label, entries, texts, key=control.key, on_change=edited, **options)


def pick(label: str, key: str, labels: Mapping[Any, str], act: Change) -> None:
    """Draw a menu of actions. It shows its label, and is empty again after each choice."""
    menu(label, key, labels, None, act, placeholder=label, label_visibility="collapsed")


_UNIT_FACTORS = (10, 100, 1000, 2.54, 0.1, 0.01, 0.001)


def unit_columns(
    key: str, names: Iterable[str], factors: Mapping[str, float], change: Change
) -> None:
    """Draw the menu of the columns that get new units."""
    choose_some(
        "Columns in new units",
        key,
        names,
        factors,
        lambda chosen: change({n: factors.get(n, 10) for n in chosen}),
    )


def unit_menus(key: str, factors: Mapping[str, float], change: Change) -> None:
    """Draw a menu of factors for each column. It names units only if the column's name has one."""

    def set_factor(name: str, text: str) -> None:
        try:
            factor = float(text.removeprefix("×").partition(" (")[0])
        except ValueError:
            raise InputError(f"A unit factor must be a number such as 2.5, not {text}.") from None
        change({**factors, name: factor})

    def entry(name: str, factor: float) -> str:
        known = conversion(name, factor)
        return f"×{factor:.12g}" + (f" ({known.old} to {known.new})" if known else "")

    for name, factor in islice(factors.items(), 20):
        choose_one(
            plain(name),
            f"{key} of {name}",
            [entry(name, each) for each in _UNIT_FACTORS],
            entry(name, factor),
            partial(set_factor, name),
            accept_new_options=True,
            help="The column is multiplied by this. Pick a preset, or type any positive number.",
        )


def draw(figure: Figure, titled: bool = True, **options: Any) -> None:
    """Draw a figure with its title and caption. `options` go to `st.vega_lite_chart`."""
    if titled:
        st.markdown(f"**{plain(figure.title)}**")
    width: Any = "stretch" if figure.height else "content"
    st.vega_lite_chart(
        spec=figure.live(layout.is_narrow()), width=width, alt=figure.title, **options
    )
    if figure.caption:
        st.caption(plain(figure.caption))


def small(text: str) -> str:
    return f":small[{plain(text)}]" if text else ""


def answer(text: str) -> None:
    """Write a page's main sentence, as a heading."""
    st.markdown(f"##### {plain(text)}", anchors=False)


def bullets(lines: Iterable[str]) -> str:
    """Return Markdown for a list of texts."""
    return "\n".join(f"- {plain(line)}" for line in lines)


def tagged(side: str, text: str) -> str:
    """Return Markdown for a bold text in the color of side A or B."""
    return f":{SIDE_COLORS[side]}[**{plain(text)}**]"


def once(name: str, item: object) -> str:
    """The key of a button that acts on one item of a list, and only once on a double click."""
    return f"once {name} {hashlib.sha256(repr(item).encode(errors='replace')).hexdigest()[:16]}"


def upload(label: str, key: str, use: Callable[[str, bytes], object], **options: Any) -> None:
    """Draw an uploader that passes a file's name and content to `use`.

    The uploader is then empty again, so that only the session keeps the file.
    """
    state = st.session_state
    used = state.get(f"{key} count", 0)
    widget = f"{key} {used}" if used else key

    def received() -> None:
        if file := take_upload(state.get(widget)):
            state[f"{key} count"] = used + 1
            use(*file)

    st.file_uploader(label, key=widget, on_change=action(received), **options)


def tabs(
    key: str,
    views: Mapping[str, Callable[[], object]],
    chosen: str | None = None,
    change: Change | None = None,
) -> None:
    """Draw tabs, and compute only the open one. With `change`, the open one is `chosen`."""
    options: dict[str, Any] = {"key": key, "on_change": "rerun"}
    if change:
        control, edited = _control(key, chosen, change)
        # Another default would rebuild the tabs, and take the keyboard's focus from them.
        options = {"key": control.key, "on_change": edited, "default": control.first}
    for tab, view in zip(st.tabs(list(views), **options), views.values(), strict=True):
        if tab.open:
            with tab:
                view()


def ticked_rows(name: str, rows: list[int], change: Change) -> dict[str, Any]:
    """Return the arguments for a table in which the rows at these positions are ticked."""
    ticks = {"selection": {"rows": rows}}
    control, edited = _control(
        name,
        ticks,
        lambda new: change(new["selection"]["rows"]),
        lambda value: set(value["selection"]["rows"]),
    )
    return {
        "key": control.key,
        "on_select": edited,
        "selection_mode": "multi-row",
        "selection_default": ticks,
    }


def stop_if_unwanted() -> None:
    """End this run if its tab has closed, or a click has asked for another."""
    st.session_state.get("session")  # Streamlit interrupts a script only inside its own calls.


@contextmanager
def progress(text: str) -> Iterator[Progress]:
    """Show a progress bar once the work takes a while. A click elsewhere stops the work."""
    slot = st.empty()
    due = time.monotonic() + _PROGRESS_DELAY

    def report(done: float) -> None:
        nonlocal due
        stop_if_unwanted()
        if time.monotonic() > due:
            slot.progress(min(done, 1.0), text)
            due = time.monotonic() + _PROGRESS_INTERVAL

    try:
        yield report
    finally:
        slot.empty()


def after_run() -> None:
    """Start a download that waits for this run. Call this once the page is drawn."""
    waiting = st.session_state.get("after run", {}).get("download")
    mount = st.components.v2.component("pca_lens_after_run", js=_AFTER_RUN)
    mount(key="after run", data={"download": waiting}, on_download_change=lambda: None)


def copyable(heading: str, text: str) -> None:
    """Show a text with a button that copies it. `disableDataExport` hides Streamlit's own."""
    mount = st.components.v2.component(
        "pca_lens_copy", html="<button></button>", css=_COPY_STYLE, js=_COPY
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{heading}**", width="content")
        mount(key=f"copy {heading}", data={"heading": heading, "text": text}, width="content")
    st.code(text, None, wrap_lines=True)
