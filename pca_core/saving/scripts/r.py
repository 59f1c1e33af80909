"""A fit as base R."""

from collections.abc import Iterable, Iterator

from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.saving.scripts.source import Source, file_name
from pca_core.steps.choices import NORMALIZATIONS, SCALINGS, TRANSFORMS


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return "NA" if value != value else repr(value)
    # Escapes keep the script ASCII, so that it means the same in every locale.
    escaped = (
        f"\\{c}" if c in '"\\' else c if " " <= c <= "~" else f"\\U{{{ord(c):x}}}" for c in value
    )
    return f'"{"".join(escaped)}"'


def _vector(values: Iterable[object]) -> str:
    lines = [""]
    for item in map(_literal, values):
        lines[-1] += f", {item}" if lines[-1] else item
        lines += [""] * (len(lines[-1]) > 70)
    return "c(" + ",\n  ".join(filter(None, lines)) + ")"


def _column(source: Source, name: str) -> str:
    text = f"table[[{_literal(source.names[name])}]]"
    return f"numbers({text})" if source.is_numeric(name) else text


def _rows(source: Source) -> Iterator[str]:
    fitted, recipe = source.fitted, source.fitted.recipe
    yield f'table <- read.csv({_literal(file_name(fitted.data))}, colClasses = "character",'
    yield '  check.names = FALSE, na.strings = character(), encoding = "UTF-8")'
    yield "numbers <- function(text) suppressWarnings(as.numeric(text))"
    yield f"columns <- {_vector(source.named(fitted.columns))}"
    names = (
        "seq_len(nrow(table))"
        if source.row_names is None
        else f"table[[{_literal(source.row_names or 1)}]]"
    )
    yield f"rows <- {names}"
    yield (
        "x <- matrix(numbers(as.matrix(table[columns])), nrow(table), dimnames = list(rows, "
        "columns))"
    )
    if source.shared_codes:
        yield f"x[x %in% {_vector(source.shared_codes)}] <- NA"
    else:
        for name, codes in source.codes.items():
            yield f"x[x[, {_literal(name)}] %in% {_vector(codes)}, {_literal(name)}] <- NA"
    tests = [
        f"{_column(source, name)} %in% {_vector(source.kept(name))}" for name in recipe.keep_rows
    ]
    if recipe.exclude_rows:
        tests.append(
            f"!({'numbers(rows)' if source.rows_are_numbers else 'rows'} %in% "
            f"{_vector(source.excluded_rows)})"
        )
    tests += ["complete.cases(x)"] * (recipe.missing == "drop")
    yield f"keep <- which({' & '.join(tests)})" if tests else "keep <- seq_len(nrow(x))"
    if recipe.difference != "none":
        yield "# Dropped rows keep their place in the order, so that no difference spans one."
        if recipe.order_by is None:
            yield "place <- seq_len(nrow(x))"
        else:
            when, form = _column(source, recipe.order_by), source.date_format(recipe.order_by)
            yield (
                f'when <- as.numeric(as.POSIXct({when}, "UTC", format = {_literal(form)}))'
                if form
                else f"when <- {when}"
            )
            yield 'place <- match(when, sort(unique(when), method = "radix"))'
            yield "keep <- keep[order(place[keep])]"
    yield "x <- x[keep, , drop = FALSE]"


_SMOOTH = """\
# Savitzky-Golay within each unbroken run of columns; the end windows also serve the edges.
runs <- {runs}
run <- rep(seq_along(runs), runs)
x[] <- sapply(seq_len(ncol(x)), function(j) {{
  ends <- range(which(run == run[j]))
  half <- min({window} %/% 2, diff(ends) %/% 2)
  degree <- min({order}, 2 * half)
  if (degree < {derivative}) return(rep(0, nrow(x)))
  window <- min(max(j, ends[1] + half), ends[2] - half) + (-half):half
  powers <- outer((window - j) / max(half, 1), 0:degree, "^")
  weights <- qr.solve(powers, diag(length(window)), tol = 1e-14)[{derivative} + 1, ]
  x[, window, drop = FALSE] %*% weights * factorial({derivative}) / max(half, 1)^{derivative}
}})"""


def _steps(source: Source) -> Iterator[str]:
    recipe = source.fitted.recipe
    if recipe.missing != "drop":
        yield (
            f"x[] <- apply(x, 2, function(v) replace(v, is.na(v), {recipe.missing}(v, na.rm = "
            "TRUE)))"
        )
    for name, factor in source.units.items():
        yield f"x[, {_literal(name)}] <- x[, {_literal(name)}] * {factor!r}"
    for name, columns in source.transforms.items():
        if columns:
            yield f"some <- {_vector(columns)}"
            yield f"x[, some] <- (function(x) {TRANSFORMS[name].r})(x[, some, drop = FALSE])"
        else:
            yield f"x <- {TRANSFORMS[name].r}"
    if recipe.normalize != "none":
        yield f"x <- {NORMALIZATIONS[recipe.normalize].r}"
    if recipe.smooth_window:
        yield _SMOOTH.format(
            runs=_vector(source.fitted._rows.steps.runs),
            window=recipe.smooth_window,
            order=recipe.smooth_order,
            derivative=recipe.derivative,
        )
    if recipe.difference != "none":
        yield "paired <- diff(place[keep]) == 1"
        yield (
            f"x <- diff({'log(x)' if recipe.difference == 'log-return' else 'x'})[paired, , drop = "
            "FALSE]"
        )
        yield "keep <- keep[-1][paired]"
    if recipe.center_within is not None:
        yield f"group <- addNA({_column(source, recipe.center_within)}[keep])"
        yield "x <- x - apply(x, 2, ave, group)"
    if recipe.scale != "none":
        yield f"spread <- {SCALINGS[recipe.scale].r}"
        yield "spread[apply(x, 2, max) == apply(x, 2, min)] <- 1"
        if flat := source.rounding_only:
            yield f"spread[columns %in% {_vector(flat)}] <- 1  # Constant but for rounding."


_END = """\
# A component's sign is arbitrary: make its largest weight positive, or the first of a tie.
signs <- apply(pca$rotation, 2, function(w) sign(w[abs(w) >= max(abs(w)) * (1 - 1e-9)][1]))
weights <- sweep(pca$rotation, 2, signs, "*")
scores <- sweep(pca$x, 2, signs, "*")
eigenvalues <- pca$sdev^2
print(eigenvalues)
print(head(scores))
"""


def r_script(fitted: Fit) -> str:
    recipe, source = fitted.recipe, Source(fitted)
    if recipe.missing == "neighbors":
        raise InputError(
            "Base R has no equivalent of filling gaps from similar rows. Use the Python script, or "
            "fill with the mean or the median."
        )
    options = (
        f"center = {str(recipe.center).upper()}, scale. = "
        f"{'FALSE' if recipe.scale == 'none' else 'spread'}"
    )
    return "\n".join(
        [
            *source.comments,
            *_rows(source),
            *_steps(source),
            "",
            f"pca <- prcomp(x, {options})",
            _END,
        ]
    )
