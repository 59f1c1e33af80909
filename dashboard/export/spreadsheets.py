"""The numbers, as a workbook and as CSV."""

import io
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xlsxwriter

from pca_core import Fit, diagnose
from pca_core.comparing import evidence
from pca_core.diagnostics.finding import effect_in_words
from pca_core.saving.plain_data import to_json
from pca_core.saving.spreadsheet import to_csv
from pca_core.wording import count, listing

# Excel takes about a million rows, but is slow long before.
MOST_ROWS = 50_000
MOST_COMPONENTS = 30
# Excel has 16,384 columns, of which the row names and the scores must get theirs.
MOST_DESCRIBING = 16_384 - 1 - MOST_COMPONENTS
_LONGEST_CELL = 32_767
_CUT = " [Cut here: a cell holds no more.]"


def scores_csv(fitted: Fit) -> bytes:
    return for_excel(evidence.labeled_scores(fitted))


def preprocessed_csv(fitted: Fit) -> bytes:
    return for_excel(fitted.preprocessed())


def for_excel(frame: pd.DataFrame) -> bytes:
    # Without the byte order mark, Excel garbles every name beyond ASCII.
    return "\ufeff".encode() + to_csv(frame)


def _without_room(fitted: Fit) -> list[str]:
    """The describing columns that a sheet of scores cannot hold. Labels get room first."""
    return sorted(evidence.describing_columns(fitted), key=fitted.data.is_numeric)[MOST_DESCRIBING:]


def _scores(fitted: Fit) -> pd.DataFrame:
    table = evidence.labeled_scores(fitted, MOST_ROWS, MOST_COMPONENTS)
    # By position, since a column that is named like a component has been renamed.
    indices = pd.Index(evidence.describing_columns(fitted)).get_indexer(_without_room(fitted))
    return table.drop(columns=table.columns[indices])


def _in_one_cell(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - len(_CUT)] + _CUT


def _sheets(fits: Mapping[str, Fit]) -> Iterator[tuple[str, pd.DataFrame]]:
    for fitted in fits.values():
        fitted.components()
        fitted.components(MOST_COMPONENTS)  # Past the limit for all, that gave only ten.

    def about(fitted: Fit) -> dict[str, object]:
        rows = min(len(fitted.rows.positions), MOST_ROWS)
        rank = fitted.rank if fitted.components().is_complete else None
        cut = rows < fitted.n_rows or (rank or fitted.dimensions) > MOST_COMPONENTS
        limits = (
            f"Scores of {rows:,} rows, and at most {MOST_COMPONENTS} components. The CSV files "
            "hold more."
        )
        notes = list(fitted.notes)
        if cut:
            notes.append(limits)
        if left_out := _without_room(fitted):
            notes.append(
                f"A sheet has no room for {count(len(left_out), 'column')} beside the scores: "
                f"{listing(left_out)}. The CSV file of scores holds all."
            )
        return {
            "Data": fitted.data.name,
            "Fingerprint": fitted.data.fingerprint,
            "Recipe": fitted.recipe.describe(),
            "Settings": to_json(fitted.recipe),
            "Rows": fitted.n_rows,
            "Columns": len(fitted.columns),
            "Rank": rank or "Not computed",
            "Notes": " ".join(notes),
        }

    yield (
        "Recipes",
        pd.DataFrame.from_dict(
            {side: about(fitted) for side, fitted in fits.items()}, "index"
        ).rename_axis("Side"),
    )
    for side, fitted in fits.items():
        yield f"Eigenvalues {side}", evidence.spectrum(fitted).rename_axis("Component")
        yield f"Weights {side}", fitted.eigenvectors.iloc[:, :MOST_COMPONENTS].rename_axis("Column")
        yield f"Loadings {side}", fitted.loadings.iloc[:, :MOST_COMPONENTS].rename_axis("Column")
        yield f"Scores {side}", _scores(fitted)
    findings = [
        (side, f.code, f.message, f.action, effect_in_words(f) if f.action else "")
        for side, fitted in fits.items()
        for f in diagnose(fitted.data, fitted.recipe)
    ]
    yield (
        "Findings",
        pd.DataFrame(findings, columns=["Side", "Code", "Finding", "Fix", "Effect"]).set_index(
            "Side"
        ),
    )


def workbook(fits: Mapping[str, Fit]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in _sheets(fits):
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 1)
            sheet.set_column(0, frame.shape[1], 60 if name == "Findings" else 18)
            columns = [(frame.index.name or "Row", frame.index), *frame.items()]
            for j, (title, values) in enumerate(columns):
                # Never `write`, which would guess that some text is a formula or a link.
                sheet.write_string(0, j, str(title), bold)
                for i, value in enumerate(values.tolist(), 1):
                    if type(value) in (int, float) and np.isfinite(float(value)):
                        sheet.write_number(i, j, value)
                    elif pd.isna(value) is not True:
                        sheet.write_string(i, j, _in_one_cell(value))
    return file.getvalue()
