"""Ties a session to its browser tab. tab.js has the browser's part.

The callbacks here use `read_state`, so that a click which arrives meanwhile cannot cut them short.
"""

from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path
from typing import cast

import streamlit as st

from dashboard.private_api import read_state
from dashboard.session import link, stored
from dashboard.session.state import Session
from dashboard.session.visitors import VISITORS
from pca_core.errors import InputError

_SCRIPT = Path(__file__).with_name("tab.js").read_text("utf-8")
_HEARTBEAT_SECONDS = 600
# The browser reports its own size, which is clipped to this range.
_PIXELS = (200, 8_000)


@dataclass(frozen=True)
class Screen:
    """The width of the page's content and the window's height. At first, a projector's."""

    width: int = 956
    height: int = 768


@dataclass
class _Tab:
    """What the server knows of its browser tab.

    `resumed` is the token that the tab came back with. `merged` has the opening and the stamp of
    the stored record that was taken in last.
    """

    session: Session
    first_link: dict[str, str]
    screen: Screen = field(default_factory=Screen)
    resumed: str | None = None
    merged: tuple[str, object] | None = None
    runs: int = 0


def _tab() -> _Tab:
    return cast(_Tab, read_state("browser"))


def screen() -> Screen:
    return _tab().screen


def _resized() -> None:
    size, tab = read_state("tab").get("screen"), _tab()
    low, high = _PIXELS
    if isinstance(size, list) and len(size) == 2 and all(type(each) is int for each in size):
        tab.screen = Screen(*(min(max(each, low), high) for each in size))
    # This is no click, so the notices stay.
    tab.session.history.keep_notices()


@st.fragment(run_every=_HEARTBEAT_SECONDS)
def _heartbeat() -> None:
    """Counts an open tab as present. With a timer, Streamlit also reruns after a reconnection."""
    session = _tab().session
    VISITORS.keep(session.token, session)


def _resume(page: str) -> None:
    kept, tab = read_state("tab").get("kept"), _tab()
    if not isinstance(kept, dict) or tab.resumed:
        return
    tab.resumed = str(kept.get("token"))
    try:
        session = stored.resumed(tab.resumed, str(kept.get("work")))
    except InputError as error:
        tab.session.notify(f"Your earlier work did not come back. {error}")
        return
    link.follow(session, tab.first_link, page)
    tab.session = session


def _merge_stored() -> None:
    found, tab = read_state("tab").get("stored"), _tab()
    session = tab.session
    session.history.keep_notices()
    if not isinstance(found, dict) or found.get("opening") != session.workspace.work.opening:
        return
    tab.merged = found["opening"], found.get("stamp")
    workspace, seen = str(found.get("work")), found.get("seen")
    try:
        if found.get("namesake"):
            stored.offer_namesake(session, workspace)
        else:
            stored.merge(session, workspace, str(seen) if seen else None)
    except InputError as error:
        session.notify(f"Your earlier work did not come back. {error}")


def session_of_tab(page: str) -> Session:
    """Return the tab's session: first from its address, then from a returning tab's token."""
    if "browser" not in st.session_state:
        address = st.query_params.to_dict()
        st.session_state["browser"] = _Tab(link.read(address, page), address)
    tab = _tab()
    tab.runs += 1
    # The token is known here before the browser can store it.
    VISITORS.keep(tab.session.token, tab.session)
    st.session_state["session"] = tab.session
    return tab.session


def keep(session: Session, page: str) -> None:
    data = {
        "token": session.token,
        "resumed": _tab().resumed,
        "table": stored.to_store(session),
        "merged": _tab().merged,
        "closed": {work.opening: stored.storage_names("", work) for work in session.closed},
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
    if _tab().runs > 1 and address != st.query_params.to_dict():
        st.query_params.from_dict(address)
