"""A fit as pandas and a scikit-learn Pipeline."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pca_core.data.dataset import NAME_GROUPS, RUNS
from pca_core.fitting.fit import Fit
from pca_core.reading.cells import MISSING_MARKERS
from pca_core.saving.scripts.source import Source, Writer, file_name
from pca_core.steps.contract import Code
from pca_core.steps.scalings import SCALINGS

_ALWAYS_IMPORTED = (
    "import numpy as np",
    "import pandas as pd",
    "from sklearn.pipeline import Pipeline",
)
_ESTIMATOR = "from sklearn.base import BaseEstimator, TransformerMixin"
_LINE = 70
_MOST_LINES = 30


def _literal(value: object) -> str:
    if isinstance(value, list):
        items = [_literal(item) for item in value]
        separator = (
            ",\n    " if len(", ".join(items)) > _LINE and len(items) < _MOST_LINES else ", "
        )
        return f"[{separator.join(items)}]"
    return "np.nan" if isinstance(value, float) and value != value else repr(value)


def _function(name: str, lines: list[str], argument: str = "x") -> str:
    return f"def {name}({argument}):\n" + textwrap.indent("\n".join(lines), "    ")


def _column(source: Source, name: str) -> str:
    text = f"table[{source.names[name]!r}]"
    if codes := source.cleaned.labels.codes.get(name):
        text = f"{text}.mask(numbers({text}).isin({list(codes)!r}), '')"
    return f"numbers({text})" if source.is_numeric(name) else text


def _dated(source: Source, name: str) -> str:
    """A column of numbers or dates, in a form that sorts."""
    if source.is_numeric(name):
        return _column(source, name)
    text = f"{_column(source, name)}.replace(['', '(blank)'], None)"
    form = source.date_format(name)
    return f"pd.to_datetime({text}, format={form!r})" if form else text


@dataclass
class _Python(Writer):
    """Writes the Python script.

    Labels travel with the rows, as `levels` of the index: an expression and a name for each.
    """

    levels: dict[str, str] = field(default_factory=dict)

    def literal(self, value: object) -> str:
        return _literal(value)

    def _level(self, kind: str, expression: str) -> str:
        name = self.levels.setdefault(expression, f"{kind}{len(self.levels) + 1}")
        return f"x.index.get_level_values({name!r})"

    def groups(self, label: str) -> str:
        return self._level("group", f"{_column(self.source, label)}.astype(str).fillna('')")

    def amounts(self, label: str) -> str:
        amount = _column(self.source, label)
        if form := self.source.amount_format(label):
            text = f"table[{self.source.names[label]!r}]"
            dates = f"pd.to_datetime({text}, format={form!r}, errors='coerce')"
            amount = f"(({dates} - pd.Timestamp(0)) / pd.Timedelta(days=1))"
        return self._level("amount", amount)

    def places(self, order_by: str | None) -> str:
        subject = self.source.data.subject
        if order_by is not None:
            place = f"{_dated(self.source, order_by)}.rank(method='dense')"
        elif subject is None:
            place = "pd.RangeIndex(len(table))"
        else:
            place = "pd.Series(range(len(table)), table.index)"
        if subject is not None:
            # Each subject's places lie far from the next one's.
            groups = (
                f"{place}.groupby({_column(self.source, subject)}.replace('', np.nan), sort=False)"
            )
            place = f"(lambda s: s.ngroup() * (len(table) + 1) + s.rank(method='dense'))({groups})"
        return self._level("place", place)


def _load(source: Source, levels: Mapping[str, str]) -> Iterator[str]:
    recipe = source.fitted.recipe
    yield "table = pd.read_csv(path, dtype=str, keep_default_na=False)"
    if source.row_names is None:
        yield "table.index += 1"
    else:
        names = "table.iloc[:, 0]" if source.row_names == 0 else f"table[{source.row_names!r}]"
        if source.rows_are_numbers:
            names = f"pd.to_numeric({names})"
        if source.qualifier:
            yield f"names = {names}"
            yield f"longer = names + ' (' + table[{source.qualifier!r}] + ')'"
            names = "names.mask(names.duplicated(keep=False), longer)"
        yield f"table.index = {names}.rename('row')"
    if pattern := source.name_pattern:
        yield f"table[{NAME_GROUPS!r}] = table.index.str.replace({pattern!r}, '', regex=True)"
    if length := source.run_length:
        yield f"table[{RUNS!r}] = [str(k // {length} + 1) for k in range(len(table))]"
    yield "x = numbers(table[COLUMNS])"
    if source.codes:
        yield f"x = x.mask(x.isin({source.shared_codes or source.codes!r}))"
    for expression, name in levels.items():
        yield f"x = x.set_index({expression}.rename({name!r}), append=True)"
    tests = [f"{_column(source, n)}.isin({_literal(source.kept(n))})" for n in recipe.keep_rows]
    if recipe.exclude_rows:
        tests.append(f"~table.index.isin({_literal(source.excluded_rows)})")
    if tests:
        yield f"x = x[np.asarray({' & '.join(tests)})]"
    yield "return x" if recipe.fills_missing else "return x.dropna()"


@dataclass(frozen=True)
class _Entry:
    """One step of the Pipeline, with the definition and the imports that it needs."""

    name: str
    expression: str
    definition: str = ""
    imports: tuple[str, ...] = ()


def _entry(name: str, code: Code) -> _Entry:
    """A function, or a class if there is something to learn."""
    lines = ["x = x.copy()", *code.apply.splitlines(), "return x"]
    if not code.learn:
        imports = (*code.imports, "from sklearn.preprocessing import FunctionTransformer")
        return _Entry(name, f"FunctionTransformer({name})", _function(name, lines), imports)
    methods = (
        _function("fit", [*code.learn.splitlines(), "return self"], "self, x, y=None"),
        _function("transform", lines, "self, x"),
    )
    title = name.title().replace("_", "")
    body = textwrap.indent("\n\n".join(methods), "    ")
    definition = f"class {title}(TransformerMixin, BaseEstimator):\n{body}"
    return _Entry(name, f"{title}()", definition, (*code.imports, _ESTIMATOR))


def _scaling(source: Source) -> Code:
    spread = SCALINGS[source.fitted.recipe.scale].python
    learn = [
        "# StandardScaler would divide by n, and RobustScaler would subtract the median.",
        f"self.scale_ = ({spread}).where(x.max() > x.min(), 1.0)",
    ]
    if flat := source.rounding_only:
        learn.append(f"self.scale_[{_literal(flat)}] = 1.0  # Constant but for rounding.")
    return Code("x = x / self.scale_", "\n".join(learn))


_UNCENTERED = Code(
    "x = x.to_numpy() @ self.components_.T",
    "# scikit-learn's PCA always centers.\n"
    "_, singular, self.components_ = np.linalg.svd(x, full_matrices=False)\n"
    "self.explained_variance_ = singular**2 / (len(x) - 1)",
)


def _entries(writer: _Python) -> Iterator[_Entry]:
    recipe = writer.source.fitted.recipe
    for k, (step, columns) in enumerate(writer.source.steps, 1):
        writer.columns = columns
        name = re.sub(r"\W+", "_", step.title.lower())
        yield _entry(f"{name}_{k}", step.python(writer))
    if recipe.scale != "none":
        yield _entry("scale", _scaling(writer.source))
    if recipe.center:
        yield _Entry(
            "pca", "PCA(svd_solver='full')", "", ("from sklearn.decomposition import PCA",)
        )
    else:
        yield _entry("uncentered", _UNCENTERED)


_END = """\
x = load({path!r})
pca = pipeline.fit(x)[-1]
# A component's sign is arbitrary: make its largest weight positive, or the first of a tie.
for weights in pca.components_:
    weights *= np.sign(weights[np.argmax(abs(weights) >= abs(weights).max() * (1 - 1e-9))])
{mirror}
eigenvalues = pca.explained_variance_
names = [f'PC{{k + 1}}' for k in range(len(eigenvalues))]
scores = pd.DataFrame(pipeline.transform(x), index={index}, columns=names)
print(eigenvalues, scores, sep='\\n')
# New rows: pipeline.transform(load('new.csv'))
"""


def python_script(fitted: Fit) -> str:
    source = Source(fitted)
    writer = _Python(source, source.cleaned.columns)
    entries = list(_entries(writer))
    imports = {*_ALWAYS_IMPORTED, *(line for entry in entries for line in entry.imports)}
    in_order = sorted(imports, key=lambda line: (line.startswith("from"), line))
    listed = "".join(f"    ({entry.name!r}, {entry.expression}),\n" for entry in entries)
    # Paired rows are fewer, so the scores' names come from the preprocessed table.
    index = "x.index" if fitted.rows.previous is None else "pipeline[:-1].transform(x).index"
    columns = _literal(source.named(source.cleaned.features))
    gaps = sorted(MISSING_MARKERS)
    flipped = source.flipped
    mirror = f"pca.components_[{flipped}] *= -1  # As on the screen.\n" if flipped else ""
    parts = [
        "\n".join([*source.comments, *in_order, "", f"COLUMNS = {columns}"]),
        _function("numbers", [f"return text.replace({gaps!r}, None).astype(float)"], "text"),
        _function("load", list(_load(source, writer.levels)), "path"),
        *(entry.definition for entry in entries if entry.definition),
        f"pipeline = Pipeline([\n{listed}])\n"
        + _END.format(path=file_name(fitted.data), index=index, mirror=mirror),
    ]
    return "\n\n\n".join(parts)
