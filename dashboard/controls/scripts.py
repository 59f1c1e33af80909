"""What Streamlit's own controls cannot do. The scripts beside this file have the browser's part."""

from pathlib import Path

import streamlit as st

_AFTER_RUN = Path(__file__).with_name("after_run.js").read_text("utf-8")
_COPY = Path(__file__).with_name("copy.js").read_text("utf-8")
_COPY_STYLE = """button {
    padding: 0; border: 0; background: none; cursor: pointer; font: inherit;
    color: var(--st-primary-color);
}"""


def after_run() -> None:
    """Start a download that waits for this run. Call this once the page is drawn."""
    waiting = st.session_state.get("after run", {}).get("download")
    mount = st.components.v2.component("pca_lens_after_run", js=_AFTER_RUN)
    mount(key="after run", data={"download": waiting}, on_download_change=lambda: None)


def copyable(heading: str, text: str) -> None:
    """Show a text with a button that copies it. `disableDataExport` hides Streamlit's own."""
    mount = st.components.v2.component(
        "pca_lens_copy", html="<button></button>", css=_COPY_STYLE, js=_COPY
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{heading}**", width="content")
        mount(key=f"copy {heading}", data={"heading": heading, "text": text}, width="content")
    st.code(text, None, wrap_lines=True)
