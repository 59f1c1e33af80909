"""Compare's one-line summary of the rows, columns and color in use, and the menu to change them."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from dashboard.charts.lettering import text_width
from dashboard.controls import layout, widgets
from dashboard.session.state import Session
from pca_core import Fit, first_look
from pca_core.data.dataset import Dataset
from pca_core.data.features import is_number_type
from pca_core.exploring.first_look import notes_on
from pca_core.exploring.kinds import TableKind, table_kind
from pca_core.wording import count, listing

# The pixels of the title row that the summary cannot use.
_TITLE_AND_BUTTONS = 515
# The page's font is narrower than the one that `text_width` assumes.
_FONT = 12.5
_COLUMNS_OF = {
    TableKind.COUNTS: "of counts",
    TableKind.INTENSITIES: "of intensities",
    TableKind.SPECTRA: "of spectra",
    TableKind.SERIES: "over time",
}


def _numeric_labels(data: Dataset) -> list[str]:
    """List the columns of numbers that were read as labels, and so are not fitted."""
    filled = [name for name in data.labels if name not in data.empty_columns]
    made = data.guesses.made_labels
    return [n for n in filled if n not in made and is_number_type(data.frame[n].dtype)]


def _rows(data: Dataset, fitted: Fit | None) -> str:
    rows = fitted.rows_in_words if fitted else count(data.n_rows, "row")
    subjects = data.subjects(fitted.rows.positions if fitted else None)
    if subjects is None:
        return rows
    least = "at least " if data.on_dask else ""
    return f"{rows} from {least}{count(int(subjects.max()) + 1, 'subject')} ({data.subject})"


def _summary_parts(data: Dataset, fitted: Fit | None, color: str | None) -> list[str]:
    """Count side A's rows and columns before its steps, and name the column that colors."""
    used = len(fitted.rows.cleaned.columns) if fitted else len(data.features)
    held = _COLUMNS_OF.get(table_kind(data))
    parts = [
        _rows(data, fitted),
        f"{count(used, 'column')} {held}" if held else count(used, "measurement"),
    ]
    if aside := len(data.features) - used + len(_numeric_labels(data)) + len(data.empty_columns):
        parts.append(f"{aside:,} set aside")
    if color is not None and color in data.frame.columns:
        parts.append(f"{'color' if data.row_labels.is_continuous(color) else 'groups'} by {color}")
    return parts


def _joined_to_fit(parts: list[str]) -> str:
    """Join as many parts as have room, in their order. The Change menu has them all."""
    room = layout.width() - (0 if layout.is_narrow() else _TITLE_AND_BUTTONS)
    kept: list[str] = []
    for part in parts:
        if text_width(", ".join([*kept, part]), _FONT) <= room:
            kept.append(part)
    return ", ".join(kept)


def show(session: Session, fits: Mapping[str, Fit]) -> None:
    """Draw the summary and its menu. It takes the room that is left, so it moves no control."""
    data, choices = session.data, session.choices
    parts = _summary_parts(data, fits.get("A"), session.color)
    st.caption(
        widgets.plain(_joined_to_fit(parts)), width="stretch", text_alignment="right", wrap=False
    )
    with st.popover("Change", type="tertiary", key="taken"):
        notes = list(notes_on(data, choices.a, choices.b))
        if labels := _numeric_labels(data):
            notes.append(f"Taken as labels, and not fitted: {listing(labels, 6)}.")
        for note in (f"{', '.join(parts)}.", *notes):
            st.markdown(widgets.plain(note))
        look = first_look(data)
        if choices.b == look.b and look.b.scale != "standard":
            standardized = look.a.replace(scale="standard")
            st.button("Just standardize", on_click=partial(session.use, "B", standardized))
        st.button("Change the columns on the Data page", on_click=partial(session.go, "data"))
