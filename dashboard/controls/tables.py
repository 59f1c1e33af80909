"""Tables on the page. No sign, leading digit or row name is cut off."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.charts.lettering import text_width
from dashboard.controls.widgets import plain
from pca_core.wording import number

MOST_ROWS = 1_000
MOST_COLUMNS = 50
# A column's width is that of its longest texts in this font, plus margins, up to a limit in pixels.
_FONT = 13
_MARGINS = 22
_WIDEST = 480
_MEASURED = 20
# A table up to this size can be set as text.
_SMALL = (20, 8)


def _width(title: object, texts: Sequence[str]) -> int:
    longest = sorted(texts, key=len)[-_MEASURED:]
    widest = max(text_width(text, _FONT) for text in (str(title or ""), *longest))
    return int(min(widest, _WIDEST)) + _MARGINS


def _as_in_browser(value: float, digits: int) -> str:
    """Format a number as JavaScript does, with an exponent only outside 1e-6 to 1e21."""
    if 1e-6 <= abs(value) < 1e21:
        return np.format_float_positional(value, digits, fractional=False)
    return f"{value:.{digits}g}"


def _column(name: object, values: pd.Series, digits: int, is_share: bool) -> Any:
    if values.dtype.kind != "f":
        texts = [str(value) for value in values.tolist()]
        return st.column_config.Column(width=_width(name, texts))
    texts = [_as_in_browser(value, digits) for value in values.dropna().tolist()]
    number_format: Any = "percent" if is_share else f"%.{digits}g"
    if not is_share and values.dropna().abs().between(10**digits, 1e15).all():
        # Without separators, 631400000 and 9818000000 look alike.
        texts, number_format = [f"{value:,.0f}" for value in values.dropna()], "%,.0f"
    return st.column_config.NumberColumn(format=number_format, width=_width(name, texts))


def grid(frame: pd.DataFrame, shares: Sequence[str] = (), digits: int = 4, **options: Any) -> None:
    """A table that scrolls and sorts. Cells are never read as Markdown."""
    shown = frame.iloc[:MOST_ROWS, :MOST_COLUMNS]
    names = [str(name) for name in shown.index]
    # Columns go by position: a name could be one that Streamlit reserves.
    config: dict[Any, Any] = {0: st.column_config.Column(width=_width(shown.index.name, names))}
    for j, (name, values) in enumerate(shown.items(), 1):
        config[j] = _column(name, values, digits, name in shares)
    st.dataframe(shown, column_config=config, placeholder="", **options)
    limits = [
        f"{some:,} of {whole:,} {noun}"
        for some, whole, noun in zip(shown.shape, frame.shape, ("rows", "columns"), strict=True)
        if some < whole
    ]
    if limits:
        st.caption(f"Shown are the first {' and the first '.join(limits)}.")


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    return plain(number(value) if isinstance(value, float) else value)


def as_text(frame: pd.DataFrame) -> None:
    """A small table whose sentences and names wrap. A larger one is a grid."""
    if any(size > most for size, most in zip(frame.shape, _SMALL, strict=True)):
        grid(frame)
        return
    cells = frame.map(_cell).rename(index=plain, columns=plain).rename_axis(None)
    st.table(cells, border="horizontal")
