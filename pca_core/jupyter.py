"""How a result shows in Jupyter. All text is escaped here."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from pca_core.wording import number


def card(title: str, sentences: Iterable[str], table: pd.DataFrame | None = None) -> str:
    parts = [f"<p><strong>{escape(title)}</strong></p>"]
    parts += [f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence]
    if table is not None:
        with pd.option_context("display.max_colwidth", None):
            parts.append(table.to_html(border=0, na_rep="", float_format=lambda x: number(x, 3)))
    # Without these classes, MathJax typesets whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
