"""A fit as base R."""

from collections.abc import Iterable, Iterator

from pca_core.data.dataset import NAME_GROUPS, RUNS
from pca_core.fitting.fit import Fit
from pca_core.saving.scripts.source import Source, Writer, file_name
from pca_core.steps.scalings import SCALINGS

_LINE = 70


def _literal(value: object) -> str:
    if isinstance(value, list):
        return _vector(value)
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
        if len(lines[-1]) > _LINE:
            lines.append("")
    return "c(" + ",\n  ".join(filter(None, lines)) + ")"


def _column(source: Source, name: str) -> str:
    text = f"table[[{_literal(source.names[name])}]]"
    if codes := source.cleaned.labels.codes.get(name):
        text = f'replace({text}, numbers({text}) %in% {_vector(codes)}, "")'
    return f"numbers({text})" if source.is_numeric(name) else text


def _rows(source: Source) -> Iterator[str]:
    fitted = source.fitted
    recipe = source.fitted.recipe
    yield f'table <- read.csv({_literal(file_name(fitted.data))}, colClasses = "character",'
    yield '  check.names = FALSE, na.strings = character(), encoding = "UTF-8")'
    yield "numbers <- function(text) suppressWarnings(as.numeric(text))"
    yield f"columns <- {_vector(source.named(source.cleaned.features))}"
    names = (
        "seq_len(nrow(table))"
        if source.row_names is None
        else f"table[[{_literal(source.row_names or 1)}]]"
    )
    yield f"rows <- {names}"
    if source.qualifier:
        yield f'longer <- paste0(rows, " (", table[[{_literal(source.qualifier)}]], ")")'
        yield "rows <- ifelse(rows %in% rows[duplicated(rows)], longer, rows)"
    if pattern := source.name_pattern:
        yield f'table[[{_literal(NAME_GROUPS)}]] <- sub({_literal(pattern)}, "", rows, perl = TRUE)'
    if length := source.run_length:
        yield f"table[[{_literal(RUNS)}]] <- (seq_len(nrow(table)) - 1) %/% {length} + 1"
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
    if not recipe.fills_missing:
        tests.append("complete.cases(x)")
    yield f"keep <- which({' & '.join(tests)})" if tests else "keep <- seq_len(nrow(x))"
    yield "x <- x[keep, , drop = FALSE]"


class _R(Writer):
    """Writes the R script, in which `keep` holds each row's position in `table`."""

    def literal(self, value: object) -> str:
        return _literal(value)

    def groups(self, label: str) -> str:
        return f"addNA({_column(self.source, label)}[keep], ifany = TRUE)"

    def amounts(self, label: str) -> str:
        if form := self.source.amount_format(label):
            text = f"table[[{_literal(self.source.names[label])}]][keep]"
            return f'(as.numeric(as.POSIXct({text}, "UTC", format = {_literal(form)})) / 86400)'
        return f"{_column(self.source, label)}[keep]"

    def places(self, order_by: str | None) -> str:
        subject = self.source.data.subject
        if order_by is None and subject is None:
            return "keep"
        when = "seq_len(nrow(table))" if order_by is None else _column(self.source, order_by)
        if order_by and (form := self.source.date_format(order_by)):
            when = f'as.numeric(as.POSIXct({when}, "UTC", format = {_literal(form)}))'
        rank = '(function(when) match(when, sort(unique(when), method = "radix")))'
        if subject is None:
            return f"{rank}({when})[keep]"
        # Each subject's places lie far from the next one's.
        return (
            f"local({{\n  subject <- {_column(self.source, subject)}\n"
            '  subject <- match(subject, setdiff(subject, c("", NA)))\n'
            f"  rank <- {rank}\n"
            f"  subject * (nrow(table) + 1) + ave(rank({when}), subject, FUN = rank)\n}})[keep]"
        )


def _steps(source: Source) -> Iterator[str]:
    recipe = source.fitted.recipe
    for step, columns in source.steps:
        yield step.r(_R(source, columns))
    if recipe.scale != "none":
        yield f"spread <- {SCALINGS[recipe.scale].r}"
        yield "spread[apply(x, 2, max) == apply(x, 2, min)] <- 1"
        if flat := source.rounding_only:
            yield f"spread[colnames(x) %in% {_vector(flat)}] <- 1  # Constant but for rounding."


_END = """\
# A component's sign is arbitrary: make its largest weight positive, or the first of a tie.
signs <- apply(pca$rotation, 2, function(w) sign(w[abs(w) >= max(abs(w)) * (1 - 1e-9)][1]))
{mirror}weights <- sweep(pca$rotation, 2, signs, "*")
scores <- sweep(pca$x, 2, signs, "*")
eigenvalues <- pca$sdev^2
print(eigenvalues)
print(head(scores))
"""


def r_script(fitted: Fit) -> str:
    recipe = fitted.recipe
    source = Source(fitted)
    mirror = "".join(
        f"signs[{k + 1}] <- -signs[{k + 1}]  # As on the screen.\n" for k in source.flipped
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
            _END.format(mirror=mirror),
        ]
    )
