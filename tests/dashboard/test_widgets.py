from streamlit.testing.v1 import AppTest


def page_with_a_control():
    import streamlit as st

    from dashboard.controls import widgets

    st.number_input("Components", 1, 10, **widgets.bound("components", 2, print))
    if st.session_state.pop("interrupt", False):
        st.stop()
    widgets.confirm_sent()


def test_a_value_is_sent_again_after_an_interrupted_run_and_not_after_a_finished_one():
    app = AppTest.from_function(page_with_a_control, default_timeout=120)
    app.session_state["interrupt"] = True
    sent = app.run().run().number_input[0].proto
    assert sent.set_value
    assert sent.value == 2
    # Sending it on every run would overwrite what the visitor is typing.
    assert not app.run().number_input[0].proto.set_value
