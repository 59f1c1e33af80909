"""A few lines of code that repeat a fit, with the signs that it has on the screen.

`library_script` repeats everything from the user's file, by calling this package.
`scikit_learn_script` and `r_script` repeat the PCA alone, from the preprocessed table as CSV.

Users' text enters a script only as a string literal, and never in a comment.
"""

import json
from collections.abc import Iterable, Mapping

import numpy as np

from pca_core.arguments import changed_fields
from pca_core.fitting.fit import Fit
from pca_core.reading.options import ReadOptions
from pca_core.saving.plain_data import to_json
from pca_core.version import VERSION

_LINE_LENGTH = 88


def _call(start: str, arguments: Iterable[str]) -> str:
    """Write a call on one line or, if that is too long, with a line for each argument."""
    arguments = list(arguments)
    line = f"{start}({', '.join(arguments)})"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"{start}(", *(f"    {each}," for each in arguments), ")"])


def _keywords(values: Mapping[str, object]) -> list[str]:
    return [
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in values.items()
    ]


def example_code(key: str) -> str:
    """Return the lines that open one of the examples as `data`."""
    return f"from pca_core.data.examples import example\n\ndata = example({key!r})"


def reading_code(
    name: str, options: ReadOptions, samples: str | None = None, second: str | None = None
) -> str:
    """Return the lines that read a file as `data`, with its sample sheet and second table."""
    if not (second or options.decided):
        keywords = changed_fields(options) | ({"samples": samples} if samples else {})
        return "\n" + _call("data = pc.read_table", [repr(name), *_keywords(keywords)])

    # `read_table` takes neither a second table nor the decisions of a saved analysis.
    def file(name: str) -> str:
        return f"Path({name!r}), {name!r}"

    sheet = [f"({file(samples)})"] if samples else []
    lines = [
        "from pathlib import Path",
        "from pca_core import reading",
        "from pca_core.saving.plain_data import reading_from",
        "",
        f"options = reading_from({json.loads(to_json(options))!r})",
        _call("data = reading.read_source", [file(name), "options", *sheet]),
    ]
    if second:
        lines.append(_call("data = reading.read_second", ["data", "options", file(second)]))
    return "\n".join(lines)


def library_script(fitted: Fit, size: int, reading: str, of_second_table: bool = False) -> str:
    """Return Python that reads the table, applies the recipe and gives `size` components.

    `reading` comes from `reading_code` or `example_code`.
    """
    fields = fitted.recipe.changes()
    if rows := fields.get("exclude_rows"):
        # A name such as a date has no literal, and matches by its text.
        fields["exclude_rows"] = [name if isinstance(name, int) else str(name) for name in rows]
    steps = sorted({type(step).__name__ for step in fitted.recipe.steps})
    table = "data.pairing.second" if of_second_table else "data"
    lines = [f"# Written by PCA Lens {VERSION}.", "import pca_core as pc"]
    if steps:
        lines.append(f"from pca_core.steps import {', '.join(steps)}")
    lines += [
        reading,
        _call("recipe = pc.Recipe", _keywords(fields)),
        f"fitted = pc.fit({table}, recipe, n_components={size})",
        "eigenvalues, weights, scores = fitted.eigenvalues, fitted.eigenvectors, fitted.scores()",
    ]
    if flipped := [f"PC{k + 1}" for k in np.flatnonzero(fitted.signs(size) < 0)]:
        lines += [
            f"for name in {flipped!r}:  # A component's sign is arbitrary. These are as plotted.",
            "    weights[name], scores[name] = -weights[name], -scores[name]",
        ]
    return "\n".join([*lines, "print(eigenvalues, scores.head(), sep='\\n')", ""])


def _largest_weights(fitted: Fit, size: int) -> tuple[list[int], list[int]]:
    """Return the column index and the sign of each component's largest weight."""
    weights = fitted.components(size).vectors[:, :size]
    largest = np.abs(weights).argmax(axis=0)
    return largest.tolist(), np.sign(weights[largest, range(size)]).astype(int).tolist()


def _sample_comment(fitted: Fit) -> str:
    if len(fitted.rows.positions) == fitted.n_rows:
        return ""
    return (
        f"# The file holds a sample of {len(fitted.rows.positions):,} of the {fitted.n_rows:,} "
        "rows, so this only estimates the PCA.\n"
    )


def scikit_learn_script(fitted: Fit, size: int, file_name: str) -> str:
    """Return Python that gives `size` components from the CSV of `fitted.preprocessed()`."""
    largest, signs = _largest_weights(fitted, size)
    if fitted.recipe.center:
        imports = "from sklearn.decomposition import PCA\n"
        pca = (
            f"pca = PCA({size}, svd_solver='full').fit(x)\n"
            "eigenvalues, weights, x = pca.explained_variance_, pca.components_.T, x - pca.mean_"
        )
    else:
        imports = ""
        pca = (
            "# scikit-learn's PCA always centers, and this recipe does not.\n"
            "_, singular, vectors = np.linalg.svd(x, full_matrices=False)\n"
            f"eigenvalues, weights = singular[:{size}] ** 2 / (len(x) - 1), vectors[:{size}].T"
        )
    return f"""\
{_sample_comment(fitted)}import numpy as np
import pandas as pd
{imports}
table = pd.read_csv({file_name!r}, index_col=0, dtype={{0: str}}, na_filter=False)
x = table.to_numpy(float)
{pca}
# A component's sign is arbitrary. Give its largest weight the sign that it has in the plots.
largest, signs = {largest}, {signs}
weights = weights * np.sign(weights[largest, range({size})]) * signs
scores = pd.DataFrame(x @ weights, table.index, [f'PC{{k + 1}}' for k in range({size})])
print(eigenvalues, scores.head(), sep='\\n')
"""


def r_script(fitted: Fit, size: int, file_name: str) -> str:
    """Return base R that gives `size` components from the CSV of `fitted.preprocessed()`."""
    largest, signs = _largest_weights(fitted, size)
    return f"""\
{_sample_comment(fitted)}# On a table of many columns, scan is quicker than read.csv.
cells <- scan({json.dumps(file_name, ensure_ascii=False)}, "", sep = ",", quote = '"',
  na.strings = character(), encoding = "UTF-8", quiet = TRUE)
cells <- matrix(cells, ncol = {len(fitted.columns) + 1}, byrow = TRUE)
x <- matrix(as.numeric(cells[-1, -1]), nrow(cells) - 1, dimnames = list(cells[-1, 1], cells[1, -1]))
pca <- prcomp(x, center = {str(fitted.recipe.center).upper()}, rank. = {size})
# A component's sign is arbitrary. Give its largest weight the sign that it has in the plots.
largest <- c({", ".join(str(j + 1) for j in largest)})
signs <- c({", ".join(map(str, signs))}) * sign(pca$rotation[cbind(largest, 1:{size})])
weights <- sweep(pca$rotation, 2, signs, "*")
scores <- sweep(pca$x, 2, signs, "*")
eigenvalues <- pca$sdev[1:{size}]^2
print(eigenvalues)
print(head(scores))
"""
