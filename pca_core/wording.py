"""How numbers and lists of names read in a sentence."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def count(n: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, as in `1 row` or `1,200 rows`."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def spelled(n: int) -> str:
    """Write a number below ten as a word, and 0 as `no`."""
    return _SMALL[n] if n < len(_SMALL) else f"{n:,}"


def percent(share: float) -> str:
    """Write a share with one decimal. Only exactly 0 and 1 are written as 0.0% and 100.0%."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= share < 1 - 1e-15 else f"{share:.1%}"


def degrees(angle: float) -> str:
    return f"{angle:.1f}°" if 0.05 <= angle < 9.95 else f"{angle:.0f}°"


def at_most(angle: float) -> str:
    """Write an upper bound on an angle, which is never rounded down to 0°."""
    return degrees(max(angle, 0.1))


def at_least(r: float) -> str:
    """Write a lower bound on a correlation, which is rounded down."""
    return f"{min(int(r * 100), 99) / 100:.2f}"


def correlation(r: float) -> str:
    return f"{r:.3f}" if abs(r) >= 0.99 else f"{r:.2f}"


def number(value: float, digits: int = 4) -> str:
    """Write a number to `digits` significant digits, or in full if it is large but under 1e9."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}"


def listing(items: Iterable[object], most: int = 3) -> str:
    """Join items as `a, b and c`, or as `a, b, c and 12 more`."""
    names = [str(item) for item in items]
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def ranges(chosen: Iterable[str], ordered: Sequence[str]) -> list[str]:
    """Name the chosen columns, with each run of adjacent ones as `1656 to 1684`."""
    index = {name: i for i, name in enumerate(ordered)}
    runs: list[list[str]] = []
    for name in sorted(chosen, key=index.__getitem__):
        if runs and index[name] == index[runs[-1][-1]] + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]


def weighted_sum(terms: Iterable[tuple[float, str]]) -> str:
    """Write (factor, name) terms as `a + 2 b - c`. A term without a name is a constant."""
    text = ""
    for factor, name in terms:
        size = number(abs(factor))
        term = name if name and size == "1" else f"{size} {name}".rstrip()
        text += (" - " if factor < 0 else " + ") + term
    return text[3:] if text.startswith(" + ") else "-" + text[3:]


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def few(names: Collection[Hashable], noun: str) -> str:
    """List one or two names, or else give their count, as in `5 columns`."""
    return listing(names) if len(names) <= 2 else count(len(names), noun)


def groups_of(label: str) -> str:
    """Name a label's groups: `the cultivar groups`, or `the age groups` for `age_group`."""
    stem = re.sub(r"(?i)group(s|ing)?$", "", label)
    if stem != label and stem[-1:].isalpha() and label[len(stem)].islower():
        return f"the {stem}groups"
    return " ".join(filter(None, ["the", stem.rstrip(" _.-"), "groups"]))
