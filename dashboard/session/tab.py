"""Ties a session to its browser tab. tab.js has the browser's part."""

from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import cast

import streamlit as st

from dashboard.session import link, stored
from dashboard.session.state import Session
from dashboard.session.visitors import VISITORS
from pca_core.errors import InputError

_SCRIPT = Path(__file__).with_name("tab.js").read_text("utf-8")
_HEARTBEAT_SECONDS = 600
_PIXELS = (200, 8_000)


@dataclass(frozen=True)
class Screen:
    """The width of the page's content and the window's height. At first, a projector's."""

    width: int = 956
    height: int = 768


def screen() -> Screen:
    return cast(Screen, st.session_state.get("screen", Screen()))


def _resized() -> None:
    size = st.session_state["tab"].get("screen")
    low, high = _PIXELS
    if isinstance(size, list) and len(size) == 2 and all(type(each) is int for each in size):
        st.session_state["screen"] = Screen(*(min(max(each, low), high) for each in size))
    # This is no click, so the notices stay.
    st.session_state["session"].history.keep_notices()


@st.fragment(run_every=_HEARTBEAT_SECONDS)
def _heartbeat() -> None:
    """Counts an open tab as present. With a timer, Streamlit also reruns after a reconnection."""
    session = st.session_state["session"]
    VISITORS.keep(session.token, session)


def _resume(page: str) -> None:
    kept = st.session_state["tab"].get("kept")
    if not isinstance(kept, dict) or "resumed" in st.session_state:
        return
    st.session_state["resumed"] = token = str(kept.get("token"))
    try:
        session = stored.resumed(token, str(kept.get("work")))
    except InputError as error:
        st.session_state["session"].notify(f"Your earlier work did not come back. {error}")
        return
    link.follow(session, st.session_state["first link"], page)
    st.session_state["session"] = session


def _merge_stored() -> None:
    found = st.session_state["tab"].get("stored")
    session: Session = st.session_state["session"]
    session.history.keep_notices()
    if not isinstance(found, dict) or found.get("opening") != session.work.desk.opening:
        return
    st.session_state["merged"] = [found["opening"], found.get("stamp")]
    work, seen = str(found.get("work")), found.get("seen")
    try:
        if found.get("namesake"):
            stored.offer_namesake(session, work)
        else:
            stored.merge(session, work, str(seen) if seen else None)
    except InputError as error:
        session.notify(f"Your earlier work did not come back. {error}")


def session_of_tab(page: str) -> Session:
    """Return the tab's session: first from its address, then from a returning tab's token."""
    if "session" not in st.session_state:
        st.session_state["first link"] = st.query_params.to_dict()
        st.session_state["session"] = link.read(st.session_state["first link"], page)
    st.session_state["runs"] = st.session_state.get("runs", 0) + 1
    session: Session = st.session_state["session"]
    return session


def keep(session: Session, page: str) -> None:
    data = {
        "token": session.token,
        "resumed": st.session_state.get("resumed"),
        "table": stored.to_store(session),
        "merged": st.session_state.get("merged"),
        "closed": {desk.opening: stored.storage_names("", desk) for desk in session.closed},
        "work": stored.snapshot(session),
        "screen": astuple(screen()),
    }
    mount = st.components.v2.component("pca_lens_tab", js=_SCRIPT)
    mount(
        key="tab",
        data=data,
        on_kept_change=partial(_resume, page),
        on_stored_change=_merge_stored,
        on_screen_change=_resized,
    )
    _heartbeat()


def write_address(session: Session, page: str) -> None:
    """The first address stays until tab.js is there, or Back would return to it."""
    address = link.write(session, page)
    if st.session_state["runs"] > 1 and address != st.query_params.to_dict():
        st.query_params.from_dict(address)
