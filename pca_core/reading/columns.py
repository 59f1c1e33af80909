"""Which of a file's columns hold the numbers: those asked for, or one family of measures.

A family is one measure of every sample, such as `LFQ intensity A`, `LFQ intensity B` and so on.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from pca_core.data.features import is_number_type
from pca_core.errors import InputError
from pca_core.reading.cells import value_of
from pca_core.wording import count, listing

EVERY = "*"
_FEWEST_IN_ONLY_FAMILY = 3
_SEPARATORS = " _.:-"
_BOUNDARY = re.compile(f"[{_SEPARATORS}]+")
# The shared part has to name a measure: ctl_1, ctl_2, ko_1 and ko_2 are four samples, not two
# measures of two. The later a measure stands here, the better it compares samples.
_MEASURES = [
    re.compile(f"(?i)(?<![a-z])({words})(?![a-z])")
    for words in (
        "peptides|psms?|coverage|spectral|peak.height",
        "counts?|reads|ibaq|[fr]pkm|tpm|cpm",
        "intensit(y|ies)|abundances?|quantity|peak.area",
        "(max)?lfq",
    )
]
_NORMALIZED = re.compile(r"(?i)(?<![a-z])(norm(ali[sz]ed)?|corrected)(?![a-z])")
_QUALIFIER = re.compile(r"(?i)unique|razor|total|peak|raw|scaled|expected|log2|pg|\W*")
_SUMMARY = re.compile(r"(?i)combined|total|sum|mean|average")
_SILAC = re.compile("([LMH]) (.+)")
GENE_HEADING = re.compile(
    r"(?i)#?(gene|probe|transcript|protein|otu|asv|feature)[ _.]?(ids?|names?|symbol|group)?"
    r"|id_ref|symbol"
)
_ANALYTE_HEADING = re.compile(r"(?i)accession|(peptide ?)?sequence|peptide|metabolite|compound")


@dataclass(frozen=True)
class Selection:
    """`names` maps each column that is taken to the name that it goes by.

    `families` has the pattern of each family in the file, the preferred one first. `family` is the
    one that is taken, and `rivals` are the columns of the others.
    """

    names: Mapping[str, str]
    notes: tuple[str, ...] = ()
    families: tuple[str, ...] = ()
    family: str | None = None
    rivals: frozenset[str] = frozenset()


def _rank(text: str) -> int:
    """Rate the measure that a text names, from 1 up. It is 0 if the text names none."""
    return max((k for k, words in enumerate(_MEASURES, 1) if words.search(text)), default=0)


def _is_of_measure(word: str) -> bool:
    """Return whether a word belongs to a measure's name, and not to a sample's."""
    return bool(_rank(word) or _NORMALIZED.search(word) or _QUALIFIER.fullmatch(word))


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Yield each way to split a column name into a family's pattern and a sample's name.

    `LFQ intensity A` gives `LFQ intensity *` and `A`.
    """
    words = _BOUNDARY.split(name)
    for k, boundary in enumerate(_BOUNDARY.finditer(name)):
        start, end = name[: boundary.start()], name[boundary.end() :]
        sides = _is_of_measure(words[k]), _is_of_measure(words[k + 1])
        if sides == (True, False) and _rank(start) and not _rank(end):
            yield f"{start}{boundary[0]}*", end
        if sides == (False, True) and _rank(end) and not _rank(start):
            yield f"*{boundary[0]}{end}", start


def find_families(names: Sequence[str]) -> dict[str, list[str]]:
    """Map each family's pattern to its columns, the preferred family first."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in filter(_rank, names):
        for pattern, sample in _splits(name):
            if not _SUMMARY.fullmatch(sample):
                found[pattern][sample] = name
    measures = Counter(sample for own in found.values() for sample in own)
    shared = {sample for sample, times in measures.items() if times > 1}
    families = {}
    for pattern in sorted(found, key=lambda p: (-_rank(p), not _NORMALIZED.search(p), len(p))):
        # With SILAC, `L` and `Exp_1` are sums of columns such as `L Exp_1`.
        finest = [match for match in map(_SILAC.fullmatch, found[pattern]) if match]
        if len(finest) > 1 and all(set(m.groups()) <= found[pattern].keys() for m in finest):
            families[pattern] = [found[pattern][match[0]] for match in finest]
            continue
        # `A Top3 Intensity` is one more measure of A, and no sample called `A Top3`.
        own = {
            sample: name
            for sample, name in found[pattern].items()
            if sample in shared
            or shared.isdisjoint({*sample.rsplit(" ", 1), *sample.split(" ", 1)})
        }
        alone = not shared and len(own) >= _FEWEST_IN_ONLY_FAMILY and 2 * len(own) > len(names)
        if alone or len(shared.intersection(own)) > 1:
            families[pattern] = list(own.values())
    return families


def _matching(pattern: str, numeric: Sequence[str]) -> list[str]:
    """Return the numeric columns that match a pattern, and refuse one that matches none."""
    # Brackets stand for themselves, as in `Mass [kDa] *`.
    literal = pattern.replace("[", "[[]")
    if found := [name for name in numeric if fnmatchcase(name, literal)]:
        return found
    raise InputError(
        f"No column of numbers matches “{pattern}”. The file has {listing(numeric, 6) or 'none'}."
    )


def _without_shared_part(pattern: str, names: Sequence[str]) -> dict[str, str]:
    """Drop the pattern's fixed words from the names, unless bare numbers would be left."""
    start, _, end = pattern.partition("*")
    short = {name: name.removeprefix(start).removesuffix(end) for name in names}
    whole_words = start[-1:] in _SEPARATORS and end[:1] in _SEPARATORS
    telling = all(short.values()) and any(value_of(name) is None for name in short.values())
    if pattern.count("*") == 1 and "?" not in pattern and whole_words and telling:
        return short
    return {name: name for name in names}


def _listed(wanted: Sequence[str], numeric: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return the wanted columns in the file's order, and refuse any that is absent or text."""
    asked = set(wanted)
    if words := [name for name in texts if name in asked]:
        raise InputError(
            f"{listing(words)} cannot be fitted: it is text or a label. Take it out of `columns`."
        )
    if absent := sorted(asked.difference(numeric)):
        raise InputError(
            f"There is no column {listing(absent)}. The columns of numbers are "
            f"{listing(numeric, 6)}."
        )
    return [name for name in numeric if name in asked]


def select(
    numeric: Sequence[str],
    texts: Sequence[str],
    wanted: str | Sequence[str] | None,
    transposed: bool,
    in_sheet: Collection[str] = (),
) -> Selection | None:
    """Choose among the `numeric` columns. None means that there is nothing to choose.

    Families are sought only where the columns are samples: the table is being `transposed`, or one
    of its `texts` names genes or their like. `in_sheet` has the texts of a sample sheet.
    """
    if wanted == EVERY:
        return None
    of_genes = any(GENE_HEADING.fullmatch(t) or _ANALYTE_HEADING.fullmatch(t) for t in texts)
    families = find_families(numeric) if transposed or of_genes else {}
    if wanted is not None and wanted not in families:
        if isinstance(wanted, str):
            taken = _matching(wanted, numeric)
            names = _without_shared_part(wanted if transposed else EVERY, taken)
        else:
            names = {name: name for name in _listed(wanted, numeric, texts)}
        note = f"Took {count(len(names), 'column')} of numbers, as asked: {listing(names)}."
        return Selection(names, (note,) if len(names) < len(numeric) else (), tuple(families))
    if not families:
        return None
    spelled_out = [pattern for pattern, own in families.items() if set(own) & set(in_sheet)]
    family = wanted if isinstance(wanted, str) else [*spelled_out, *families][0]
    if wanted is None and len(families[family]) == len(numeric):
        return None
    names = _without_shared_part(EVERY if family in spelled_out else family, families[family])
    others = [pattern for pattern in families if pattern != family]
    note = f"Took the {len(names):,} columns “{family}”, one for each sample."
    if others:
        quoted = listing((f"“{pattern}”" for pattern in others), 6)
        note += f" Left out, as other measures of the same samples: {quoted}."
    rivals = frozenset(name for pattern in others for name in families[pattern])
    return Selection(names, (note,), tuple(families), family, rivals)


def narrowed(frame: pd.DataFrame, selection: Selection) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the frame without rival families, and the numeric columns that become labels."""
    frame = frame.loc[:, ~frame.columns.isin(selection.rivals)]
    others = tuple(
        name
        for name, dtype in frame.dtypes.items()
        if is_number_type(dtype) and name not in selection.names
    )
    return frame.rename(columns=selection.names), others
