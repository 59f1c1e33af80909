"""The one exception that users see."""

from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class InputError(ValueError):
    """A fault in the user's data or settings.

    The message says what is wrong, where, and how to mend it. Where one change to the recipe
    mends it, `remedy` holds it, as keyword arguments for `Recipe.replace`.
    """

    def __init__(self, message: str, remedy: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.remedy = dict(remedy or {})


def caught(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | InputError:
    """Call the function, and return its result or the `InputError` that it raises."""
    try:
        return function(*args, **kwargs)
    except InputError as error:
        return error
