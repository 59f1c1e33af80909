"""A comparison's facts, in sentences."""

from collections.abc import Iterable, Iterator

from pca_core.comparing.facts import Facts, PictureChange
from pca_core.fitting.meaning import Source, predicate
from pca_core.wording import capitalized, correlation, count, degrees, listing, number, spelled

MOST_WORDS = 30
# Two lines on a projector hold about this many characters.
_LONGEST = 210
_MOST_CAUSES = 3


def _axis(facts: Facts, k: int) -> str:
    return f"PC{facts.components[k] + 1}"


def effect_of_causes(facts: Facts, verbs: tuple[str, str]) -> list[str]:
    """Give the ways to say what did it, longest first. `verbs` are singular and plural."""
    causes = facts.causes
    if len(causes) <= 1:
        return [f"{capitalized(causes[0] if causes else 'side B')} {verbs[0]}"]
    named = [f"{capitalized(listing(causes))} together {verbs[1]}"] * (len(causes) <= _MOST_CAUSES)
    return [*named, f"The {spelled(len(causes))} differences together {verbs[1]}"]


def openings(facts: Facts) -> list[str]:
    """Give the ways to open the headline, as in `Standardizing changes the picture`."""
    if facts.changed:
        return effect_of_causes(facts, ("changes the picture", "change the picture"))
    if facts.turned:
        return effect_of_causes(facts, ("turns the picture", "turn the picture"))
    return effect_of_causes(facts, ("keeps the picture", "keep the picture"))


def _in_general(facts: Facts) -> str:
    first, second = _axis(facts, 0), _axis(facts, 1)
    match facts.picture:
        case PictureChange.SWAPPED:
            return f"only {first} and {second} swap places"
        case PictureChange.TURNED:
            return "the rows lie in the same pattern, along other axes"
        case PictureChange.FEW_SHARED_ROWS:
            most = max(facts.a.n_rows, facts.b.n_rows)
            return f"only {facts.n_shared_rows:,} of {most:,} rows are in both plots"
        case PictureChange.HELD_BY_OUTLIERS:
            return "the outliers stay, but the other rows lie in another pattern"
        case PictureChange.LOSES_AN_AXIS:
            fewer, more = sorted((facts.a.n_axes, facts.b.n_axes))
            lost = listing(f"PC{k + 1}" for k in sorted(facts.components)[fewer:more])
            return f"only {'A' if facts.a.n_axes == more else 'B'} has {lost}"
        case PictureChange.FIRST_AXIS_DIFFERS:
            return f"{first} (across) orders the rows differently"
        case PictureChange.SECOND_AXIS_DIFFERS:
            return f"the order across holds, but {second} (up) orders the rows differently"
        case PictureChange.BOTH_DIFFER:
            return "both axes order the rows differently"
        case PictureChange.DIAGONAL_DIFFERS:
            return "the order holds along each axis, but not along a diagonal"
    if unshared := facts.agreement.unshared:
        return (
            f"rows that only {'AB'[unshared[0]]} has make most of its {_axis(facts, unshared[1])}"
        )
    return "the rows lie in the same pattern"


def _by_meanings(facts: Facts) -> Iterator[str]:
    """Say what the axis that changed means on each side, if that tells the sides apart."""
    k = int(facts.picture is PictureChange.SECOND_AXIS_DIFFERS)
    a, b = facts.a.meanings[k], facts.b.meanings[k]
    # Ranges of columns would bring more figures than a headline has room for.
    if Source.RANGES in (a.source, b.source):
        return
    if a.source is b.source and (a.label or {*a.low[:2], *a.high[:2]} == {*b.low[:2], *b.high[:2]}):
        return
    axis = (f"{_axis(facts, 0)} (across)", f"the order across holds, but {_axis(facts, 1)} (up)")[k]
    for most in (2, 1):
        if most == 2 or a.names[:1] != b.names[:1]:
            both = f"{predicate(a, most)} in A, and {predicate(b, most)} in B"
            yield f"{axis} {both}"


def what_differs(facts: Facts) -> list[str]:
    """Give the clauses that say how the plots differ, the most telling first."""
    replaced = facts.picture in (
        PictureChange.FIRST_AXIS_DIFFERS,
        PictureChange.SECOND_AXIS_DIFFERS,
        PictureChange.BOTH_DIFFER,
    )
    return [*(_by_meanings(facts) if replaced else ()), _in_general(facts)]


def first_that_fits(versions: Iterable[str]) -> str:
    """Choose the first version of a headline that is short enough, or else the last."""
    all_versions = list(versions)
    short = (v for v in all_versions if len(v.split()) <= MOST_WORDS and len(v) <= _LONGEST)
    return next(short, all_versions[-1])


def comparison_headline(facts: Facts, clauses: Iterable[str] = ()) -> str:
    """Say what differs between the plots, and what did it. `clauses` go ahead of the usual ones."""
    if facts.picture is PictureChange.NO_SHARED_ROWS:
        return "The sides have no two rows in common, so their plots cannot be compared."
    if facts.a.n_rows == facts.b.n_rows == 2:
        return "Two rows always lie on one line, however they are prepared. A PCA needs more rows."
    if not (facts.a.n_axes or facts.b.n_axes):
        return "Neither side has these components."
    leads = openings(facts)
    usual = [f": {clause}" for clause in what_differs(facts)]
    if facts.unchanged:
        leads = effect_of_causes(facts, ("changes nothing", "change nothing"))
        usual = [": both plots are the same"]
        if not facts.causes:
            leads, usual = ["Both sides are the same"], [""]
        elif not facts.identical:
            leads = [f"{lead} but the numbers on the axes" for lead in leads]
    endings = [*(f": {clause}" for clause in clauses), *usual]
    return first_that_fits(f"{lead}{ending}." for ending in endings for lead in leads)


def figures(facts: Facts) -> list[str]:
    """Say in sentences how the scores correlate, and whether the eigenvalues only scale."""
    sentences = []
    if facts.correlations:
        pairs = (f"{correlation(r)} on {_axis(facts, k)}" for k, r in enumerate(facts.correlations))
        scores = f"Scores correlate {listing(pairs)}"
        if facts.n_shared_rows < max(facts.a.n_rows, facts.b.n_rows):
            scores += f", over the {count(facts.n_shared_rows, 'shared row')}"
        sentences.append(f"{scores}.")
    if len(facts.correlations) == 2:
        least = correlation(facts.agreement.correlation)
        sentences.append(f"The smaller canonical correlation of the two plots is {least}.")
    if facts.picture is PictureChange.HELD_BY_OUTLIERS:
        sentences.append(f"Without the outliers, it is {correlation(facts.match)}.")
    if facts.magnified not in (None, 1):
        sentences.append(f"Every eigenvalue is multiplied by {number(facts.magnified or 1)}.")
    return sentences


def _angles(facts: Facts, limit: str) -> Iterator[str]:
    if facts.turn is None:
        yield "With no column in common, the weights cannot be compared."
    else:
        yield f"PC1's weights turn by {degrees(facts.turn)}{limit and f'; {limit}'}."
    if facts.plane_turn is not None:
        yield f"The PC1-PC2 plane turns by {degrees(facts.plane_turn)}."


def _tie(where: str, ties: tuple[int, ...]) -> str:
    names = listing(f"PC{k}" for k in range(ties[0], ties[-1] + 2))
    whole = "their plane" if len(ties) == 1 else "their common space"
    return f"{where}, {names} nearly tie: they can swap or spin, and only {whole} is meaningful."


def pairing(facts: Facts) -> list[str]:
    """Warn, in sentences, where the rows of two tables may be paired wrongly."""
    sentences = []
    if facts.paired_by_order:
        sentences.append(
            "The rows have no names and are paired by position: if one table was sorted, the "
            "scores cannot be compared."
        )
    if facts.lengths_differ:
        sentences.append(
            "The tables differ in length, and their rows were matched by number alone: a dropped "
            "row would shift all the rest."
        )
    return sentences


def cautions(facts: Facts) -> list[str]:
    """Say what a reader must know in order not to misread the figures."""
    sentences = pairing(facts)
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


def in_detail(facts: Facts, limit: str = "", caveats: Iterable[str] = ()) -> str:
    """Give the correlations, angles and cautions, as Details shows them.

    `limit` is a clause to put beside PC1's turn, and `caveats` are the sentences that qualify it.
    """
    return " ".join([*figures(facts), *_angles(facts, limit), *caveats, *cautions(facts)])


def effect(facts: Facts) -> str:
    """Say what one fix does to the picture, in words that name no side."""
    if facts.unchanged:
        return "None: the picture stays the same."
    if facts.picture is PictureChange.NO_SHARED_ROWS:
        return "No two rows are left in common."
    if unshared := facts.agreement.unshared:
        rows = ("the rows that go made", "the rows that come in make")[unshared[0]]
        return f"The picture changes: {rows} most of {_axis(facts, unshared[1])}."
    if facts.picture is PictureChange.LOSES_AN_AXIS:
        when = "before" if facts.a.n_axes > facts.b.n_axes else "after"
        return f"The picture changes: there is a second axis only {when}."
    if facts.picture is PictureChange.FEW_SHARED_ROWS:
        return f"The picture changes: {_in_general(facts)}."
    kept = "The picture turns" if facts.turned else "Small"
    lead = "The picture changes" if facts.changed else kept
    return f"{lead}: {_in_general(facts)} (match {correlation(facts.match)})."
