"""A fit as pandas and a scikit-learn Pipeline."""

import re
import textwrap
from collections.abc import Iterator

from pca_core.data.reading.cells import PLAIN_GAPS
from pca_core.fitting.fit import Fit
from pca_core.fitting.rowsteps import NEIGHBORS
from pca_core.saving.scripts.source import Source, file_name
from pca_core.steps.choices import NORMALIZATIONS, SCALINGS, TRANSFORMS

_IMPORTS = {
    "BaseEstimator, TransformerMixin": "sklearn.base",
    "PCA": "sklearn.decomposition",
    "KNNImputer": "sklearn.impute",
    "Pipeline": "sklearn.pipeline",
    "FunctionTransformer": "sklearn.preprocessing",
    "StandardScaler": "sklearn.preprocessing",
}


def _literal(value: object) -> str:
    if isinstance(value, list):
        items = [_literal(item) for item in value]
        separator = ",\n    " if len(", ".join(items)) > 70 and len(items) < 30 else ", "
        return f"[{separator.join(items)}]"
    return "np.nan" if isinstance(value, float) and value != value else repr(value)


def _function(name: str, lines: list[str], argument: str = "x") -> str:
    return f"def {name}({argument}):\n" + textwrap.indent("\n".join(lines), "    ")


def _estimator(name: str, about: str, fit: list[str], transform: list[str]) -> str:
    methods = (
        _function("fit", [*fit, "return self"], "self, x, y=None"),
        _function("transform", transform, "self, x"),
    )
    body = "\n\n".join([f'"""{about}"""', *methods])
    return f"class {name}(TransformerMixin, BaseEstimator):\n{textwrap.indent(body, '    ')}"


def _load(source: Source) -> Iterator[str]:
    recipe = source.fitted.recipe

    def column(name: str) -> str:
        text = f"table[{source.names[name]!r}]"
        return f"numbers({text})" if source.is_numeric(name) else text

    yield "table = pd.read_csv(path, dtype=str, keep_default_na=False)"
    if source.row_names is None:
        yield "table.index += 1"
    else:
        names = "table.iloc[:, 0]" if source.row_names == 0 else f"table[{source.row_names!r}]"
        yield (
            "table.index = "
            f"{f'pd.to_numeric({names})' if source.rows_are_numbers else names}.rename('row')"
        )
    yield "x = numbers(table[COLUMNS])"
    if source.codes:
        yield f"x = x.mask(x.isin({source.shared_codes or source.codes!r}))"
    tests = [f"{column(name)}.isin({_literal(source.kept(name))})" for name in recipe.keep_rows]
    tests += [f"~table.index.isin({_literal(source.excluded_rows)})"] * bool(recipe.exclude_rows)
    if tests or recipe.order_by is not None:
        yield f"keep = {' & '.join(tests) or 'np.full(len(x), True)'}"
    if recipe.center_within is not None:
        yield f"group = {column(recipe.center_within)}.astype(str).fillna('')"
        yield "x = x.set_index(group.rename('group'), append=True)"
    if recipe.difference != "none" and recipe.order_by is not None:
        when = column(recipe.order_by)
        when = (
            when if source.is_numeric(recipe.order_by) else f"{when}.replace(['', '(blank)'], None)"
        )
        form = source.date_format(recipe.order_by)
        yield f"when = pd.to_datetime({when}, format={form!r})" if form else f"when = {when}"
        yield "# Dropped rows keep their place in the order, so that no difference spans one."
        yield "x = x.set_index(when.rank(method='dense').rename('place'), append=True)"
        yield "x = x[np.asarray(keep)].sort_index(level='place')"
    else:
        if recipe.difference != "none":
            yield "x = x.set_index(pd.RangeIndex(len(x), name='place'), append=True)"
        yield from ["x = x[np.asarray(keep)]"] * bool(tests)
    yield "return x.dropna()" if recipe.missing == "drop" else "return x"


_SMOOTH = """\
# Savitzky-Golay within each unbroken run of columns; the end windows also serve the edges.
values = x.to_numpy(copy=True)
for run in np.split(np.arange(x.shape[1]), np.cumsum({runs})[:-1]):
    half = min({window} // 2, (len(run) - 1) // 2)
    for j in run:
        window = np.clip(j, run[0] + half, run[-1] - half) + np.arange(-half, half + 1)
        polynomial = np.polynomial.polynomial
        steps = (window - j) / max(half, 1)
        fitted = polynomial.polyfit(steps, values[:, window].T, min({order}, 2 * half))
        x.iloc[:, j] = polynomial.polyder(fitted, {derivative}, 1 / max(half, 1))[0]"""


def _row_steps(source: Source) -> Iterator[str]:
    recipe = source.fitted.recipe
    for name, factor in source.units.items():
        yield f"x[{name!r}] *= {factor!r}"
    for name, columns in source.transforms.items():
        code = TRANSFORMS[name].python
        if columns:
            yield f"some = {_literal(list(columns))}"
        yield f"x[some] = x[some].pipe(lambda x: {code})" if columns else f"x = {code}"
    if recipe.normalize != "none":
        yield f"x = {NORMALIZATIONS[recipe.normalize].python}"
    if recipe.smooth_window:
        yield from _SMOOTH.format(
            runs=source.fitted._rows.steps.runs,
            window=recipe.smooth_window,
            order=recipe.smooth_order,
            derivative=recipe.derivative,
        ).splitlines()
    if recipe.difference != "none":
        change = "np.log(x).diff()" if recipe.difference == "log-return" else "x.diff()"
        yield f"x = {change}[np.diff(x.index.get_level_values('place'), prepend=np.nan) == 1]"


def _steps(source: Source) -> Iterator[tuple[str, str, str]]:
    """Each step's name, its expression, and the definition that this needs."""
    recipe = source.fitted.recipe
    if recipe.missing == "neighbors":
        fit = [
            "self.scaler_ = StandardScaler().fit(x)",
            f"self.imputer_ = KNNImputer(n_neighbors={NEIGHBORS}).fit(self.scaler_.transform(x))",
        ]
        fill = [
            "filled = self.imputer_.transform(self.scaler_.transform(x))",
            "return x.where(x.notna(), self.scaler_.inverse_transform(filled))",
        ]
        yield "fill", "Fill()", _estimator("Fill", "Fills gaps from similar rows.", fit, fill)
    elif recipe.missing != "drop":
        fit, about = (
            [f"self.fills_ = x.{recipe.missing}()"],
            f"Fills gaps with the {recipe.missing}.",
        )
        yield "fill", "Fill()", _estimator("Fill", about, fit, ["return x.fillna(self.fills_)"])
    if lines := list(_row_steps(source)):
        yield (
            "rows",
            "FunctionTransformer(row_steps)",
            _function("row_steps", ["x = x.copy()", *lines, "return x"]),
        )
    if recipe.center_within is not None:
        fit = ["self.means_ = x.groupby(level='group').mean()"]
        less = ["return x - self.means_.loc[x.index.get_level_values('group')].to_numpy()"]
        yield (
            "groups",
            "CenterGroups()",
            _estimator("CenterGroups", "Subtracts each group's mean.", fit, less),
        )
    if recipe.scale != "none":
        fit = [f"self.scale_ = ({SCALINGS[recipe.scale].python}).where(x.max() > x.min(), 1.0)"]
        if flat := source.rounding_only:
            fit.append(f"self.scale_[{_literal(flat)}] = 1.0  # Constant but for rounding.")
        about = "StandardScaler would divide by n, and RobustScaler would subtract the median."
        yield "scale", "Scale()", _estimator("Scale", about, fit, ["return x / self.scale_"])
    if recipe.center:
        yield "pca", "PCA(svd_solver='full')", ""
    else:
        fit = [
            "_, singular, self.components_ = np.linalg.svd(x, full_matrices=False)",
            "self.explained_variance_ = singular**2 / (len(x) - 1)",
        ]
        project = ["return x.to_numpy() @ self.components_.T"]
        yield (
            "pca",
            "Uncentered()",
            _estimator("Uncentered", "scikit-learn's PCA always centers.", fit, project),
        )


_END = """\
x = load({path!r})
pca = pipeline.fit(x)[-1]
# A component's sign is arbitrary: make its largest weight positive, or the first of a tie.
for weights in pca.components_:
    weights *= np.sign(weights[np.argmax(abs(weights) >= abs(weights).max() * (1 - 1e-9))])

eigenvalues = pca.explained_variance_
names = [f'PC{{k + 1}}' for k in range(len(eigenvalues))]
scores = pd.DataFrame(pipeline.transform(x), index={index}, columns=names)
print(eigenvalues, scores, sep='\\n')
# New rows: pipeline.transform(load('new.csv'))
"""


def python_script(fitted: Fit) -> str:
    source = Source(fitted)
    steps = list(_steps(source))
    listed = "".join(f"    ({name!r}, {code}),\n" for name, code, _ in steps)
    code = " ".join(
        re.sub("'.*'|\".*\"", "", line) for step in steps for line in "\n".join(step).split("\n")
    )
    imports = [
        f"from {module} import {names}"
        for names, module in _IMPORTS.items()
        if names == "Pipeline" or re.search(rf"\b{names.split(',')[0]}[()]", code)
    ]
    # Differences leave out a row, so the scores' names come from the preprocessed table.
    index = "x.index" if fitted.recipe.difference == "none" else "pipeline[:-1].transform(x).index"
    parts = [
        "\n".join([*source.comments, "import numpy as np", "import pandas as pd", *imports])
        + f"\n\nCOLUMNS = {_literal(source.named(fitted.columns))}",
        _function(
            "numbers", [f"return text.replace({sorted(PLAIN_GAPS)!r}, None).astype(float)"], "text"
        ),
        _function("load", list(_load(source)), "path"),
        *(definition for _, _, definition in steps if definition),
        f"pipeline = Pipeline([\n{listed}])\n"
        + _END.format(path=file_name(fitted.data), index=index),
    ]
    return "\n\n\n".join(parts)
