"""What stands above every page."""

from dataclasses import replace

import streamlit as st

from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session


def offer_other_reading(session: Session) -> None:
    """One click to the shape that the file seems to need."""
    if session.refused or not session.reading:
        return
    file, options = session.reading
    for each in session.data.origin.suggestions:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(plain(each.note))
            st.button(
                each.action,
                type="primary",
                on_click=action(session.open, file, replace(options, **each.options)),
            )
