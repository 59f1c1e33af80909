"""What differs between two recipes, one thing at a time."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from pca_core.steps.contract import Family, Step
from pca_core.steps.recipe import Recipe, codes_phrase, columns_phrase, rows_phrase
from pca_core.steps.scalings import SCALINGS


@dataclass(frozen=True)
class Part:
    """A group of a recipe's fields, other than its steps, that counts as one choice.

    `title` heads it in a list, and `subject` names it in a sentence. `phrase` says what a recipe
    chose; where that is empty, `absent` says what the defaults do.
    """

    title: str
    subject: str
    fields: tuple[str, ...]
    phrase: Callable[[Recipe], str]
    absent: str = ""

    def words(self, recipe: Recipe) -> str:
        return self.phrase(recipe) or self.absent

    def differs(self, a: Recipe, b: Recipe) -> bool:
        if not (self.phrase(a) or self.phrase(b)):
            return False
        return any(getattr(a, name) != getattr(b, name) for name in self.fields)


ROWS = Part(
    "Rows", "the choice of rows", ("keep_rows", "exclude_rows"), rows_phrase, "with all rows"
)
COLUMNS = Part(
    "Columns",
    "the choice of columns",
    ("exclude_columns", "column_range", "column_pattern", "max_missing", "most_variable"),
    columns_phrase,
    "with all columns",
)
CODES = Part(
    "Missing-value codes",
    "reading codes as missing",
    ("missing_codes",),
    codes_phrase,
    "with codes as numbers",
)
CENTERING = Part(
    "Centering", "centering", ("center",), lambda r: "centered" if r.center else "not centered"
)
SCALING = Part("Scaling", "the scaling", ("scale",), lambda recipe: SCALINGS[recipe.scale].label)
BEFORE_STEPS = (ROWS, COLUMNS, CODES)
AFTER_STEPS = (CENTERING, SCALING)


@dataclass(frozen=True)
class RecipeChange:
    """One difference: its kind, words for each side, and its name as the subject of a sentence."""

    title: str
    before: str
    after: str
    subject: str


def _subject(part: Part, a: Recipe, b: Recipe) -> str:
    if part is SCALING and {a.scale, b.scale} == {"none", "standard"}:
        return "standardizing"
    return part.subject


def _part_changes(parts: Iterable[Part], a: Recipe, b: Recipe) -> Iterator[RecipeChange]:
    for part in parts:
        if part.differs(a, b):
            yield RecipeChange(part.title, part.words(a), part.words(b), _subject(part, a, b))


def _lacking(step: Step, recipe: Recipe) -> str:
    """Describe a recipe by its lack of this step."""
    if any(other.family is step.family for other in recipe.pipeline):
        return f"without the step “{step.describe()}”"
    return step.family.absent


def _named(step: Step) -> str:
    if step.family is Family.MISSING:
        return "the treatment of missing values"
    return f"the {step.short_name} step"


def _replacing(old: Step, new: Step) -> str:
    if new.family is Family.MISSING:
        return _named(new)
    if old.short_name == new.short_name:
        return f"the setting of {_named(new)}"
    return f"{new.short_name} in place of {old.short_name}"


def _in_order(steps: Iterable[Step]) -> str:
    return ", then ".join(step.describe() for step in steps)


def _step_changes(a: Recipe, b: Recipe) -> Iterator[RecipeChange]:
    old, new = a.pipeline, b.pipeline
    if old == new:
        return
    if Counter(old) == Counter(new):
        yield RecipeChange("Order", _in_order(old), _in_order(new), "the order of the steps")
        return

    def edits(
        key: Callable[[Step], Hashable], olds: range, news: range
    ) -> Iterator[tuple[bool, range, range]]:
        matcher = SequenceMatcher(None, [key(old[i]) for i in olds], [key(new[j]) for j in news])
        for tag, i, i_end, j, j_end in matcher.get_opcodes():
            yield tag == "equal", olds[i:i_end], news[j:j_end]

    for same, olds, news in edits(lambda step: step, range(len(old)), range(len(new))):
        if same:
            continue
        # Among the steps that differ, two of one family replace each other.
        for alike, gone, come in edits(lambda step: step.family, olds, news):
            if alike:
                for i, j in zip(gone, come, strict=True):
                    words = old[i].describe(), new[j].describe()
                    yield RecipeChange(new[j].family.title, *words, _replacing(old[i], new[j]))
                continue
            for i in gone:
                words = old[i].describe(), _lacking(old[i], b)
                yield RecipeChange(old[i].family.title, *words, _named(old[i]))
            for j in come:
                words = _lacking(new[j], a), new[j].describe()
                yield RecipeChange(new[j].family.title, *words, _named(new[j]))


def changes_between(a: Recipe, b: Recipe) -> list[RecipeChange]:
    """Each thing that differs, in the order in which a recipe runs."""
    return [
        *_part_changes(BEFORE_STEPS, a, b),
        *_step_changes(a, b),
        *_part_changes(AFTER_STEPS, a, b),
    ]
