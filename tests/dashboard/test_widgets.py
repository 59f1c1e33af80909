"""How a control shows a value and reports edits. test_controls.py has the browser's part."""

import pytest
from streamlit.testing.v1 import AppTest

from tests.pages import App


def page_with_a_control():
    import streamlit as st

    from dashboard.controls import widgets

    values = st.session_state.setdefault("values", [2])
    st.number_input("Components", 1, 10, **widgets.bound("components", values[-1], values.append))


@pytest.fixture
def page():
    return AppTest.from_function(page_with_a_control, default_timeout=120).run()


def test_every_run_sends_the_value_as_the_default(page):
    for _ in range(2):
        sent = page.number_input[0].proto
        assert sent.default == 2 and not sent.set_value
        page.run()
    assert page.session_state["values"] == [2]


def test_an_edit_keeps_the_control_and_a_change_from_outside_replaces_it(page):
    first = page.number_input[0].id
    assert page.number_input[0].set_value(3).run().number_input[0].id == first
    page.session_state["values"].append(5)
    assert page.run().number_input[0].id != first
    assert page.run().number_input[0].value == 5
    assert page.session_state["values"] == [2, 3, 5]


@pytest.mark.parametrize("typed", ["half", "101", "nan"])
def test_a_refused_number_changes_nothing_and_leaves_the_field(typed):
    app = App().edit("A", max_missing=20).set("A max_missing", typed)
    assert typed in app.warning[0].value
    assert app.session.recipe("A").max_missing == 0.2
    assert app.text_input("A max_missing").value == "20"
    assert app.set("A max_missing", "").session.recipe("A").max_missing is None
