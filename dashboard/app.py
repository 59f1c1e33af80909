"""The entry point: `streamlit run dashboard/app.py`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from dashboard.controls import notices, sidebar, sides, widgets
from dashboard.controls.widgets import plain, stop_if_unwanted
from dashboard.private_api import keep_uploads_in_memory
from dashboard.session import tab
from dashboard.session.state import Session
from dashboard.views import check, compare, data, explore, how, result, scenario, stability
from pca_core import InputError
from pca_core.progress import interruptible
from pca_core.scenarios import SCENARIOS

keep_uploads_in_memory()

# The keys are the pages' addresses, which links rely on.
PAGES: dict[str, tuple[str, str, Callable[[Session], None]]] = {
    "compare": ("Compare", "compare", compare.show),
    "data": ("Data", "table", data.show),
    "check": ("Data check", "fact_check", check.show),
    "preview": ("Preview of a fix", "preview", check.show_preview),
    "stability": ("Stability", "balance", stability.show),
    "recipes": ("Explore", "travel_explore", explore.show),
    "export": ("Result", "ios_share", result.show),
    "scenarios": ("Scenarios", "science", scenario.show_overview),
    "how": ("How PCA works", "school", how.show),
} | {key: (each.title, "", partial(scenario.show, key)) for key, each in SCENARIOS.items()}


def show(key: str) -> None:
    session = st.session_state["session"]
    try:
        PAGES[key][2](session)
    except InputError as error:
        st.warning(plain(error))
        # A page that needs one table starts from side B's rows, columns and missing values.
        sides.remedy(session, "B", error, "page")


def main() -> None:
    st.set_page_config("PCA Lens", "🔍", "wide", 260)
    pages = {
        key: st.Page(
            partial(show, key),
            title=title,
            icon=f":material/{icon}:" if icon else None,
            url_path=key,
            default=key == "compare",
        )
        for key, (title, icon, _) in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    key = page.url_path or "compare"
    session = tab.session_of_tab(key)
    session.pages = pages
    destination = session.destination
    session.destination = None
    if destination not in (None, key):
        st.switch_page(pages[destination])
    # Outside the page, or its controls would be new ones on each page and lose their values.
    sidebar.show(session, key)
    with st.container(gap=None):
        tab.keep(session, key)
        last = st.container(gap=None)
        with st.container(gap="xsmall"):
            notices.show(session, key)
    # A new address makes the browser render again, so after a click it waits for the charts.
    if not st.query_params:
        tab.write_address(session, key)
    if not notices.needs_file(session, key):
        with interruptible(stop_if_unwanted):
            page.run()
    with last:
        widgets.after_run()
    tab.write_address(session, key)
    if key == "compare" and not session.awaited:
        # The page says nothing of a state that it does not show, not even an error.
        with interruptible(stop_if_unwanted), suppress(InputError):
            compare.fit_ahead(session)


main()
