"""The entry point: `streamlit run dashboard/app.py`."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from starlette.formparsers import MultiPartParser

from dashboard.controls import sidebar
from dashboard.controls.notices import offer_other_reading
from dashboard.controls.widgets import plain
from dashboard.session import link
from dashboard.session.state import Session
from dashboard.views import check, compare, data, explore, export, how, scenario, stability
from pca_core import InputError
from pca_core.teaching.scenarios import SCENARIOS

# The server would spool an upload of over 1 MB to a temporary file. 0 keeps it in memory.
MultiPartParser.spool_max_size = 0

# The keys are the pages' addresses, which links rely on.
PAGES: dict[str, tuple[str, str, Callable[[Session], None]]] = {
    "compare": ("Compare", "compare", compare.show),
    "data": ("Data", "table", data.show),
    "check": ("Data check", "fact_check", check.show),
    "stability": ("Stability", "balance", stability.show),
    "recipes": ("Explore", "travel_explore", explore.show),
    "export": ("Export", "ios_share", export.show),
    "scenarios": ("Scenarios", "science", scenario.show_overview),
    "how": ("How PCA works", "school", how.show),
} | {
    key: (each.title, "subdirectory_arrow_right", partial(scenario.show, key))
    for key, each in SCENARIOS.items()
}


def show(key: str) -> None:
    try:
        PAGES[key][2](st.session_state["session"])
    except InputError as error:
        st.warning(plain(error))


def write_address(session: Session, key: str) -> None:
    if not session.awaited and (address := link.write(session, key)) != st.query_params.to_dict():
        st.query_params.from_dict(address)


def main() -> None:
    st.set_page_config("PCA Lens", "🔍", "wide", 260)
    pages = {
        key: st.Page(
            partial(show, key),
            title=title,
            icon=f":material/{icon}:",
            url_path=key,
            default=key == "compare",
        )
        for key, (title, icon, _) in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    key = page.url_path or "compare"
    if "session" not in st.session_state:
        st.session_state["session"] = link.read(st.query_params.to_dict(), key)
    session: Session = st.session_state["session"]
    session.pages = pages
    destination = session.destination
    session.destination = None
    if destination not in (None, key):
        st.switch_page(pages[destination])
    # Outside the page, or its controls would be new ones on each page and lose their values.
    sidebar.show(session, key)
    with st.container():
        while session.notices:
            st.warning(plain(session.notices.pop(0)))
        if key in ("compare", "data", "check") and not session.awaited:
            offer_other_reading(session)
        if session.data.origin.partitions and key not in ("compare", "export"):
            st.caption(
                f"This page uses a sample of at most {len(session.data.frame):,} of the "
                f"{session.data.n_rows:,} rows."
            )
    if session.awaited and not (session.refused and key == "data"):
        st.info(
            "This link was made on an uploaded file, which is not stored. Upload it again in the "
            "sidebar: both recipes are kept."
        )
        return
    # A new address makes the browser render again, so after a click it waits for the charts.
    if not st.query_params:
        write_address(session, key)
    page.run()
    write_address(session, key)


main()
