"""How numbers and lists of names read in a sentence."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def spelled(n: int) -> str:
    return _SMALL[n] if n < len(_SMALL) else f"{n:,}"


def percent(share: float) -> str:
    """One decimal, without rounding a little to nothing or nearly all to all."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= share < 1 - 1e-15 else f"{share:.1%}"


def degrees(angle: float) -> str:
    return f"{angle:.1f}°" if 0.05 <= angle < 9.95 else f"{angle:.0f}°"


def at_most(angle: float) -> str:
    """An upper limit in degrees, which is never rounded down to none at all."""
    return degrees(max(angle, 0.1))


def correlation(r: float) -> str:
    return f"{r:.3f}" if abs(r) >= 0.99 else f"{r:.2f}"


def number(value: float, digits: int = 4) -> str:
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return f"{value:,.0f}" if whole else f"{value + 0.0:.{digits}g}"


def listing(items: Iterable[object], most: int = 3) -> str:
    """`a, b and c`, or `a, b, c and 12 more`."""
    names = [str(item) for item in items]
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def ranges(chosen: Iterable[str], ordered: Sequence[str]) -> list[str]:
    """Runs of neighboring columns, as `1656 to 1684`."""
    place = {name: i for i, name in enumerate(ordered)}
    runs: list[list[str]] = []
    for name in sorted(chosen, key=place.__getitem__):
        if runs and place[name] == place[runs[-1][-1]] + 1:
            runs[-1].append(name)
        else:
            runs.append([name])
    return [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]


def weighted_sum(terms: Iterable[tuple[float, str]]) -> str:
    """`a + 2 b - c`. A term without a name is a constant."""
    text = ""
    for factor, name in terms:
        size = number(abs(factor))
        term = name if name and size == "1" else f"{size} {name}".rstrip()
        text += (" - " if factor < 0 else " + ") + term
    return text[3:] if text.startswith(" + ") else "-" + text[3:]


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def few(names: Collection[Hashable], noun: str) -> str:
    """One or two names, or else their count."""
    return listing(names) if len(names) <= 2 else count(len(names), noun)


def groups_of(label: str) -> str:
    """`the cultivar groups`, or `the age groups` for a label named `age_group`."""
    stem = re.sub(r"(?i)group(s|ing)?$", "", label)
    if stem != label and stem[-1:].isalpha() and label[len(stem)].islower():
        return f"the {stem}groups"
    return " ".join(filter(None, ["the", stem.rstrip(" _.-"), "groups"]))
