"""A comparison's facts, in sentences."""

from pca_core.comparing.facts import Carriers, Concentration, Facts, PictureChange
from pca_core.wording import (
    at_most,
    capitalized,
    correlation,
    count,
    degrees,
    listing,
    number,
    spelled,
)

_NAMED_COLUMNS = 2
_CHANGES = "The picture changes: "
_PICTURES = {
    PictureChange.NO_SHARED_ROWS: (
        "There are no two rows in common, so the plots cannot be compared."
    ),
    PictureChange.KEPT: "The rows keep their pattern.",
    PictureChange.SWAPPED: "The rows keep their pattern, but PC1 and PC2 swap places.",
    PictureChange.TURNED: "The rows keep their pattern, but the axes turn within it.",
    PictureChange.PC2_REPLACED: _CHANGES + "PC1 holds, but PC2 is replaced.",
    PictureChange.PC2_ALTERED: _CHANGES + "PC1 holds, but PC2 is partly different.",
    PictureChange.ONLY_PC2_HOLDS: _CHANGES + "PC2 holds, but PC1 does not.",
    PictureChange.PC1_DIFFERS: _CHANGES + "the rows line up differently.",
    PictureChange.BOTH_DIFFER: _CHANGES + "both PC1 and PC2 arrange the rows differently.",
}
# These name the two fits: as the sides A and B, or as before and after one change.
_OF_SIDES = _PICTURES | {
    PictureChange.ONE_HAS_NO_PC2: _CHANGES + "only one side has a PC2.",
    PictureChange.PC1_BECOMES_PC2: _CHANGES
    + "A's PC1 becomes B's PC2, and the other axis differs.",
    PictureChange.PC2_BECOMES_PC1: _CHANGES
    + "A's PC2 becomes B's PC1, and the other axis differs.",
}
_OF_A_CHANGE = _PICTURES | {
    PictureChange.ONE_HAS_NO_PC2: _CHANGES + "there is a PC2 only before or only after.",
    PictureChange.PC1_BECOMES_PC2: _CHANGES + "PC1 becomes PC2, and the other axis differs.",
    PictureChange.PC2_BECOMES_PC1: _CHANGES + "PC2 becomes PC1, and the other axis differs.",
}


def _carried_by(carriers: Carriers, subject: str = "PC1", with_leader: bool = False) -> str:
    """A clause such as `PC1 is mostly proline`. It may begin with a column's name."""
    names = carriers.columns
    if carriers.concentration is Concentration.ALMOST_ALL:
        return f"{subject} is almost all {names[0]}"
    if carriers.concentration is Concentration.MOSTLY:
        return f"{subject} is mostly {names[0]}"
    if carriers.concentration is Concentration.HALF_IN_RANGES:
        noun = "column" if len(names) == 1 else "columns"
        return f"half of {subject} comes from {noun} {listing(carriers.ranges)}"
    if carriers.concentration is Concentration.SPREAD_THIN:
        return f"{subject} is spread over many columns"
    part = (
        subject if carriers.concentration is Concentration.SHARED_BY_ALL else f"most of {subject}"
    )
    if len(names) <= _NAMED_COLUMNS:
        return f"{listing(names)} share {part}"
    leader = f", led by {names[0]}" if with_leader else ""
    return f"{spelled(len(names))} columns share {part}{leader}"


def picture(facts: Facts) -> str:
    """What happens to the plot, from side A to side B."""
    if unshared := facts.agreement.unshared:
        side = "AB"[unshared[0]]
        return f"{_CHANGES}rows that only {side} has make most of its PC{unshared[1] + 1}."
    if facts.picture is PictureChange.NO_SHARED_ROWS and facts.turn is not None:
        return "The sides have no two rows in common, so only their weights can be compared."
    return _OF_SIDES[facts.picture]


def picture_after(facts: Facts) -> str:
    """What one change does to the plot, in words that name no side."""
    if unshared := facts.agreement.unshared:
        rows = ("the rows that go made", "the rows that come in make")[unshared[0]]
        return f"{_CHANGES}{rows} most of PC{unshared[1] + 1}."
    return _OF_A_CHANGE[facts.picture]


def _only_larger(magnified: float) -> str:
    """A clause for eigenvalues that all change by one factor."""
    return f"every eigenvalue is multiplied by {number(magnified)}"


def carried(facts: Facts) -> str:
    """Which columns make each side's PC1, as sentences; empty if neither has any to name."""
    a, b = facts.a, facts.b
    if a.carriers.concentration is b.carriers.concentration is Concentration.SPREAD_THIN:
        return ""
    if a.carriers.same_as(b.carriers):
        return f"On both sides, {_carried_by(a.carriers)}."
    # Two counts alone would read as if they were the same columns.
    leaders = a.carriers.concentration == b.carriers.concentration
    first = _carried_by(a.carriers, "PC1", leaders)
    second = _carried_by(b.carriers, "it", leaders)
    return f"{a.name}, {first}. {b.name}, {second}."


def headline(facts: Facts) -> str:
    """The answer for someone who does not know PCA."""
    if facts.magnified is None:
        sentences = [carried(facts), picture(facts)]
    elif facts.identical:
        sentences = ["No change: both sides give the same result.", carried(facts)]
    else:
        larger = _only_larger(facts.magnified)
        sentences = [f"The picture is the same, at another size: {larger}.", carried(facts)]
    return " ".join(sentences).strip()


def turn(facts: Facts) -> str:
    """A clause on how far PC1 turns."""
    if facts.turn is None:
        return "with no column in common, the weights cannot be compared"
    return f"PC1 turns {degrees(facts.turn)}"


def figures(facts: Facts, noise: str = "") -> str:
    """The angles and correlations, as sentences. `noise` is a clause to put beside PC1's turn."""
    first = capitalized(turn(facts))
    if noise:
        first += f"; {noise}"
    sentences = [first]
    if facts.plane_turn is not None:
        sentences.append(f"The PC1-PC2 plane turns {degrees(facts.plane_turn)}")
    if facts.correlations:
        pairs = (f"{correlation(r)} on PC{k}" for k, r in enumerate(facts.correlations, 1))
        scores = f"Scores correlate {listing(pairs)}"
        if facts.n_shared_rows < max(facts.a.n_rows, facts.b.n_rows):
            scores += f", over the {count(facts.n_shared_rows, 'shared row')}"
        sentences.append(scores)
    return ". ".join(sentences) + "."


def _tie(where: str, ties: tuple[int, ...]) -> str:
    names = listing(f"PC{k}" for k in range(ties[0], ties[-1] + 2))
    whole = "their plane" if len(ties) == 1 else "their common space"
    return f"{where}, {names} nearly tie: they can swap or spin, and only {whole} is meaningful."


def cautions(facts: Facts) -> list[str]:
    """What a reader must know in order not to misread the figures, as sentences."""
    sentences = []
    if facts.by_position:
        sentences.append(
            "The rows have no names and are paired by position: if one table was sorted, the "
            "scores cannot be compared."
        )
    if facts.by_number:
        sentences.append(
            "The tables differ in length, and their rows were matched by number alone: a dropped "
            "row would shift all the rest."
        )
    tied = {"In A": facts.a.ties, "In B": facts.b.ties}
    if facts.a.ties == facts.b.ties:
        tied = {"On both sides": facts.a.ties}
    sentences += [_tie(where, ties) for where, ties in tied.items() if ties]
    sides = {"A": facts.a, "B": facts.b}
    if uncentered := [name for name, side in sides.items() if not side.centered]:
        sentences.append(
            f"Without centering, the percentages in {listing(uncentered)} are shares of the sum "
            "of squares, not of variance."
        )
    return sentences


def in_detail(facts: Facts) -> str:
    """The angles, correlations and cautions, as sentences."""
    return " ".join([figures(facts), *cautions(facts)])


def effect(facts: Facts) -> str:
    """How much one fix or one step matters, as sentences."""
    if facts.identical:
        return "None: the result stays the same."
    if facts.magnified is not None:
        return f"None on the picture, but {_only_larger(facts.magnified)}."
    if facts.negligible:
        return f"Negligible: PC1 and PC2 turn by at most {at_most(facts.change)}."
    return f"{picture_after(facts)} {figures(facts)}"
