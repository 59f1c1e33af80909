"""Side B on a version of the table that was processed elsewhere."""

import streamlit as st

from dashboard.controls import widgets
from dashboard.session.state import Session
from dashboard.session.work import File


def choose(session: Session) -> None:
    def upload(name: str, content: bytes) -> None:
        st.session_state["second menu"] = False
        session.open_second(File(name, content))

    menu = st.popover(
        "Table",
        icon=":material/upload_file:",
        help="Compare with a version of the table that was processed elsewhere.",
        type="tertiary",
        key="second menu",
        on_change="rerun",
    )
    if not menu.open:
        return
    second = session.data.origin.second
    against = session.choices.against
    name = against or (second.name if second else None)
    with menu:
        widgets.upload("A second table, processed elsewhere", "second", upload)
        st.caption("Its rows and columns are matched with A's by name, and it takes A's labels.")
        if name:
            widgets.menu(
                "Side B fits",
                "against",
                {False: session.data.name, True: name},
                against is not None,
                lambda on: session.use_second_table(name if on else None),
            )
