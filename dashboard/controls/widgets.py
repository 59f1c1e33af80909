"""Controls and displays that several pages share."""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

import streamlit as st

from dashboard.charts.figure import Figure
from dashboard.controls import layout
from dashboard.private_api import take_upload
from pca_core import InputError
from pca_core.data.units import conversion
from pca_core.progress import Progress
from pca_core.teaching.scenarios.parts import MENU_ENTRIES

Change = Callable[[Any], object]
SIDE_COLORS = {"A": "blue", "B": "orange"}
_HEADLINE_LINE = 26
_MARKUP = re.compile(r"[\\`*{}\[\]<>#|~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
# Streamlit turns these into emoji, icons, arrows and links even when they are escaped.
_REWRITTEN = re.compile(r"(?i):(?=[\w+/-]+[:\[{]|//)|[-<>~](?=[->=])|www(?=\.)|@")


def plain(text: object) -> str:
    """Text that Markdown shows as typed. Every user's text goes through here."""
    line = _REWRITTEN.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def action(function: Callable[..., object], *args: Any, **kwargs: Any) -> Callable[[], None]:
    """A callback whose InputError becomes a notice."""

    def run() -> None:
        # Fetched first: once another click is waiting, reading the state ends the callback.
        session = st.session_state["session"]
        try:
            function(*args, **kwargs)
        except InputError as error:
            session.notify(str(error))

    return run


def bound(key: str, value: Any, change: Change, look: object = None) -> dict[str, Any]:
    """Arguments for a control that shows `value` and reports edits, so it holds no state itself.

    The browser keeps a value by its label, and per kind of menu. `look` stands for those: when it
    changes, the value is sent again.
    """
    state = st.session_state
    known = f"{key} known"
    in_transit = state.setdefault("in transit", set())
    if key not in state or state[key] != value or state.get(known) != (value, look):
        in_transit.add(key)
    if key in in_transit:
        state[key] = value
        state[known] = (value, look)

    def edited() -> None:
        # After a button changes the page, Streamlit reports controls as edited that were not.
        if state[key] != state[known][0]:
            state[known] = state[key], look
            change(state[key])

    return {"key": key, "on_change": action(edited)}


def confirm_sent() -> None:
    """End a run. Until one ends, `bound` sends its values again.

    Streamlit discards the messages of an interrupted run that the browser has not yet received.
    """
    st.session_state["in transit"] = set()


def _entries(names: Iterable[Any], chosen: Collection[Any]) -> tuple[list[Any], dict[str, Any]]:
    """A menu stays short. Beyond it, any name can be typed."""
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
    """Draw a menu of the user's names. With `none`, it can be cleared and then shows that text."""
    entries, more = _entries(names, [] if chosen is None else [chosen])
    more |= {"index": None, "placeholder": none} if none else {}
    st.selectbox(label, entries, **more, **options, **bound(key, chosen, change, more))


def choose_some(
    label: str,
    key: str,
    names: Iterable[Any],
    chosen: Collection[Any],
    change: Change,
    **options: Any,
) -> None:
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
    st.multiselect(label, entries, **options, **bound(key, texts, change, more))


def menu(
    label: str, key: str, labels: Mapping[Any, str], chosen: Any, change: Change, **options: Any
) -> None:
    # A label that has just left the menu can still come back from the browser.
    state = bound(key, chosen, lambda new: new in labels and change(new), labels.get(chosen))
    st.selectbox(label, list(labels), format_func=labels.__getitem__, **options, **state)


def pick(label: str, key: str, labels: Mapping[Any, str], act: Change) -> None:
    """A menu of things to do. It shows its label, and is empty again after each choice."""
    st.selectbox(
        label,
        list(labels),
        index=None,
        format_func=labels.__getitem__,
        placeholder=label,
        label_visibility="collapsed",
        **bound(key, None, act),
    )


_PRESETS = (10, 100, 1000, 2.54, 0.1, 0.01, 0.001)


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
        st.selectbox(
            plain(name),
            [entry(name, each) for each in dict.fromkeys([*_PRESETS, factor])],
            accept_new_options=True,
            help="The column is multiplied by this. Pick a preset, or type any positive number.",
            **bound(f"{key} of {name}", entry(name, factor), partial(set_factor, name)),
        )


def draw(figure: Figure, titled: bool = True, **options: Any) -> None:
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
    st.markdown(f"##### {plain(text)}", anchors=False)


def headline(text: str, lines: int = 3) -> None:
    """Write an answer in a box of some lines, so that the plots beneath it stay where they are."""
    with layout.steady_row(lines * _HEADLINE_LINE, gap=None):
        answer(text)


def tagged(side: str, text: str) -> str:
    return f":{SIDE_COLORS[side]}[**{plain(text)}**]"


def once(name: str, item: object) -> str:
    """The key of a button that acts on one item of a list, and only once on a double click."""
    return f"once {name} {hashlib.sha256(repr(item).encode(errors='replace')).hexdigest()[:16]}"


def upload(label: str, key: str, use: Callable[[str, bytes], object], **options: Any) -> None:
    """Hands on a file's name and content, and is then empty: only the session keeps the file."""
    state = st.session_state
    used = state.get(f"{key} count", 0)
    widget = f"{key} {used}" if used else key

    def received() -> None:
        if file := take_upload(state.get(widget)):
            state[f"{key} count"] = used + 1
            use(*file)

    st.file_uploader(label, key=widget, on_change=action(received), **options)


def tabs(key: str, views: Mapping[str, Callable[[], object]], /, **options: Any) -> None:
    """Draw tabs, and compute only the open one."""
    options = {"key": key, "on_change": "rerun"} | options
    for tab, view in zip(st.tabs(list(views), **options), views.values(), strict=True):
        if tab.open:
            with tab:
                view()


def stop_if_unwanted() -> None:
    """End this run if its tab has closed, or a click has asked for another."""
    st.session_state.get("session")  # Streamlit interrupts a script only inside its own calls.


@contextmanager
def progress(text: str) -> Iterator[Progress]:
    """A bar that appears once the work takes a while. A click elsewhere stops the work."""
    slot = st.empty()
    due = time.monotonic() + 0.6

    def report(done: float) -> None:
        nonlocal due
        stop_if_unwanted()
        if time.monotonic() > due:
            slot.progress(min(done, 1.0), text)
            due = time.monotonic() + 0.1

    try:
        yield report
    finally:
        slot.empty()
