"""The record that a side's recipe was taken from Explore."""

from dashboard.session import link
from dashboard.session.state import Session
from pca_core import Recipe
from pca_core.saving.analysis import Analysis, Pin, dumps, loads

LOGGED = Recipe(transform="log")


def explored():
    session = Session()
    session.use_explored("B", LOGGED, 24)
    return session


def among(choices):
    return [choices.chosen_among(side) for side in "AB"]


def test_it_survives_a_link_a_pin_and_a_saved_file():
    session = explored()
    session.restyle(test=True)
    followed = link.read(link.write(session, "result"), "result").choices
    analysis = Analysis(session.choices, (Pin("Logged", session.choices),))
    opened = loads(dumps(analysis, session.data)).analysis
    for choices in (followed, opened.choices, opened.pins[0].choices):
        assert among(choices) == [None, 24] and choices.test


def test_it_follows_its_recipe_and_ends_with_it():
    session = explored()
    session.swap()
    assert among(session.choices) == [24, None]
    session.edit("A", scale="pareto")
    assert among(session.choices) == [None, None]
    session.history.undo()
    assert among(session.choices) == [24, None]
    session.reset()
    session.use("A", LOGGED)
    assert among(session.choices) == [None, None]


def test_a_link_with_a_bad_record_keeps_its_recipes():
    session = link.read(link.write(explored(), "result") | {"explored_b": "24"}, "result")
    assert session.recipe("B") == LOGGED and among(session.choices) == [None, None]
    assert "explored_b" in session.history.notices[0]
