"""Stata and SPSS files, whose numbers may stand for dates, ratings or groups."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import IO, Any

import numpy as np
import pandas as pd

from pca_core.data.features import is_number_type
from pca_core.data.limits import check_cells, check_text
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.reading import native
from pca_core.reading.guard import Unreadable, guarded
from pca_core.wording import listing

_STATA_DATE = re.compile(r"%-?(?:t([cCdwmqhy])|d)")
_SPSS_DATE = re.compile(r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS")
_MONTHS_IN = {"m": 1, "q": 3, "h": 6, "y": 12}
_FEWEST_RATINGS = 3
_FEWEST_QUESTIONS = 3
_RATING = re.compile(
    r"(?i)\b((dis)?agree|(dis|un)?satisfied|(un)?likely|(un)?important|strongly|somewhat"
    r"|not at all|never|rarely|sometimes|often|always|poor|good|excellent)\b"
)
# This must be a whole value label, or a whole part of one, as in "8. Refused (volunteered)".
_NO_ANSWER = re.compile(
    r"(?i)(^|[/,;:(]| or | - )[\W\d]*"
    r"((i )?(don.?t|do not|does not|doesn.?t) know.*|no answer.*|not applicable.*|dk|n/?a"
    r"|refus(e[ds]?|al)( to (answer|say|respond))?|(answer|respondent) refused"
    r"|((system|user).)?missing( (data|values?|by design))?)"
    r"\W*($|[/,;:(]| or | - )"
)


def _dates(values: Array, display_format: str) -> Array | None:
    """The dates that numbers stand for, or None if their format is not a date's."""

    def after(epoch: str, counts: Array, unit: str) -> Array:
        return np.asarray(np.datetime64(epoch) + counts.astype(f"timedelta64[{unit}]"), "M8[us]")

    if _SPSS_DATE.match(display_format):
        return after("1582-10-14", values, "s")
    if not (found := _STATA_DATE.match(display_format)):
        return None
    period = found[1] or "d"
    if period in _MONTHS_IN:
        return after("0000-01" if period == "y" else "1960-01", values * _MONTHS_IN[period], "M")
    if period == "w":
        # Stata's years have exactly 52 weeks, and each starts on 1 January.
        years, weeks = np.divmod(values, 52)
        return np.asarray(after("1960", years, "Y") + weeks.astype("timedelta64[W]"))
    return after("1960-01-01", values, "D" if period == "d" else "ms")


def _answers(words: Mapping[Any, str]) -> dict[float, str]:
    """The value labels in the order of their codes, without those such as 9 for Don't know."""
    codes = sorted(
        code for code in words if not isinstance(code, str) and not _NO_ANSWER.search(words[code])
    )
    return {code: words[code] for code in codes}


def _is_rating(answers: Mapping[float, str], measure: str, n_questions: int) -> bool:
    """Whether codes are ratings. `n_questions` variables have the same answers.

    Stata declares no level of measurement, and SPSS fills in "nominal" or "scale" unasked, so only
    "ordinal" settles it.
    """
    if measure == "ordinal":
        return len(answers) > 1
    if len(answers) < _FEWEST_RATINGS:
        return False
    worded = sum(bool(_RATING.search(word)) for word in answers.values()) > 1
    if measure == "nominal":
        return worded and n_questions >= _FEWEST_QUESTIONS
    return worded or n_questions >= _FEWEST_QUESTIONS


def _apply_value_labels(
    frame: pd.DataFrame, about: Any, is_label: Callable[[str], bool], file_size: int
) -> list[str]:
    """Give fully labeled columns their words, unless they are ratings, and return notes.

    In the columns that keep their codes, an answer such as Don't know becomes a missing value.
    """
    answers = {name: _answers(words) for name, words in about.variable_value_labels.items()}
    uses = Counter(tuple(each.items()) for each in answers.values())
    ratings, worded = [], []
    text_size = 0
    unanswered: dict[str, None] = {}
    for name, words in about.variable_value_labels.items():
        column = frame[name]
        if column.isna().all():
            continue
        scale = answers[name]
        all_labeled = column.dropna().isin(list(words)).all()
        measure, n_questions = about.variable_measure[name], uses[tuple(scale.items())]
        is_rating = not is_label(name) and _is_rating(scale, measure, n_questions)
        if is_rating or not all_labeled:
            skipped = column.isin([code for code in words if _NO_ANSWER.search(words[code])])
            frame[name] = column.mask(skipped)
            unanswered |= {f"“{words[code]}”": None for code in column[skipped].unique()}
            if all_labeled:
                ratings.append(name)
        else:
            text_size += sum(len(words[code]) * n for code, n in column.value_counts().items())
            check_text(text_size, file_size)
            frame[name] = column.map(words).astype("str")
            worded.append(name)
    notes = []
    if ratings:
        notes.append(f"Read as rating scales, by their codes: {listing(ratings, 6)}.")
    if unanswered:
        notes.append(f"Read as missing, for being no rating: {listing(unanswered)}.")
    if worded:
        notes.append(f"Read as labels, by their value labels: {listing(worded, 6)}.")
    return notes


def read_statistical(
    stream: IO[bytes],
    kind: str,
    is_label: Callable[[str], bool],
    encoding: str | None,
    notes: list[str],
) -> pd.DataFrame:
    """Read a file of the `kind` Stata or SPSS. Its declared missing values are gaps."""
    content = stream.read()
    try:
        frame: pd.DataFrame
        frame, about = guarded(native.statistical, content, kind, encoding)
    except Unreadable as error:
        raise InputError(
            f"The {kind} file is damaged, or in another encoding ({error}). Save it again, or set "
            "the encoding."
        ) from None
    check_cells(*frame.shape)
    notes += _apply_value_labels(frame, about, is_label, len(content))
    frame = frame.infer_objects()
    # pyreadstat converts only the formats that it knows letter for letter.
    for name, display_format in about.original_variable_types.items():
        if is_number_type(frame[name].dtype):
            dates = _dates(frame[name].to_numpy(float), display_format or "")
            if dates is not None:
                frame[name] = dates
    return frame
