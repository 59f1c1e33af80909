"""What leaves the room beside the figure. A file is built only when its button is clicked."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.controls import sides, widgets
from dashboard.controls.widgets import action, bound, plain
from dashboard.export import report, spreadsheets
from dashboard.session.state import Session
from pca_core import Fit
from pca_core.fitting.fit import LEADING
from pca_core.saving import scripts
from pca_core.saving.spreadsheet import stem
from pca_core.wording import listing


def download(
    label: str, build: Callable[[], str | bytes], name: str, primary: bool = False
) -> None:
    st.download_button(
        label,
        build,
        name,
        key=f"get {name}",
        icon=":material/download:",
        on_click="ignore",
        type="primary" if primary else "secondary",
    )


@st.dialog("Report")
def _finished_report(session: Session) -> None:
    with st.spinner("Writing the report"):
        remarks, marked = session.workspace.work.remarks, session.view.marked
        html = report.html(session.data, session.analysis, remarks, marked=marked)
    st.markdown(f"It is ready, at {len(html) / 1e6:.1f} MB.")
    download("Download the report", lambda: html, f"{stem(session.data)}-report.html", primary=True)


def _report(session: Session) -> None:
    analysis = session.analysis
    st.markdown(
        "One HTML file with the verdict, the charts, the findings, your pins and a methods "
        "paragraph. It opens with no network and prints to PDF. **It contains row-level scores.**"
    )
    # tab.js finds the note by this key.
    st.container(key="note").text_area(
        "What was decided, and why",
        placeholder="We standardize, because…",
        **bound("note", analysis.note, lambda note: session.update(note=note)),
    )
    # A download button here could fire before the note that was just typed has arrived.
    if st.button("Make the report", type="primary"):
        _finished_report(session)
    st.markdown(
        "**Pins, in the report's order**"
        if analysis.pins
        else "Pin a comparison on Compare or a scenario, and it appears in the report."
    )
    for i, pin in enumerate(analysis.pins):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{i + 1}\\. {plain(pin.name)}", width="stretch")
            st.button(
                "Move up",
                key=widgets.once("raise", id(pin)),
                disabled=not i,
                on_click=action(session.raise_pin, pin),
            )
            st.button(
                "Remove",
                key=widgets.once("unpin", id(pin)),
                on_click=action(session.unpin, pin),
            )


def _tables(session: Session, fits: dict[str, Fit]) -> None:
    name = stem(session.data)
    st.markdown(
        "The workbook holds the recipes, eigenvalues, weights, loadings, scores and findings."
    )
    download(
        "Excel workbook", partial(spreadsheets.workbook, fits), f"{name}-pca.xlsx", primary=True
    )
    for side, fitted in fits.items():
        sides.heading(side, fitted)
        with st.container(horizontal=True):
            download(
                "Scores as CSV",
                partial(spreadsheets.scores_csv, fitted),
                f"{name}-scores-{side}.csv",
            )
            download(
                "Preprocessed table as CSV",
                partial(spreadsheets.preprocessed_csv, fitted),
                f"{name}-preprocessed-{side}.csv",
            )
    if session.data.on_dask:
        st.caption("For a Dask table, these files hold the rows of its sample.")


def _library_script(session: Session, fitted: Fit, size: int) -> tuple[str, list[str]]:
    """Return the script that calls this package, and the names of the files that it reads."""
    work = session.workspace.work
    if (file := work.file) is None:
        return scripts.library_script(
            fitted, size, scripts.example_code(session.workspace.current)
        ), []
    samples, second = (each.name if each else None for each in (file.samples, file.second))
    reading = scripts.reading_code(file.name, work.analysis.reading, samples, second)
    of_second_table = session.choices.side == "B" and session.choices.against is not None
    script = scripts.library_script(fitted, size, reading, of_second_table)
    return script, [each.name for each in file.parts]


def _code(session: Session, fits: dict[str, Fit]) -> None:
    side = session.choices.side
    if side not in fits:
        st.markdown(f"There is no script until side {side} can be fitted.")
        return
    fitted, name = fits[side], stem(session.data)
    size = fitted.rank_within(max(LEADING, *session.choices.components))
    with st.container(horizontal=True, vertical_alignment="center"):
        tool = st.radio(
            "Code for",
            ["PCA Lens", "scikit-learn", "R"],
            horizontal=True,
            label_visibility="collapsed",
        )
        buttons = st.container(horizontal=True)
    table = f"{name}-preprocessed-{side}.csv"
    if tool == "PCA Lens":
        script, files = _library_script(session, fitted, size)
        caption = f"This repeats the reading, the recipe and the PCA of side {side}."
    else:
        write = scripts.r_script if tool == "R" else scripts.scikit_learn_script
        script, files = write(fitted, size, table), [table]
        caption = f"This repeats the PCA of side {side} from its preprocessed table."
    with buttons:
        ending = "R" if tool == "R" else "py"
        download("Script", lambda: script, f"{name}-{side}.{ending}", primary=True)
        if tool != "PCA Lens":
            build = partial(spreadsheets.preprocessed_csv, fitted)
            download("Preprocessed table as CSV", build, table)
    if files:
        caption += f" Run it in the folder that holds {listing(files)}."
    st.caption(plain(caption))
    st.code(
        script if len(script) < 20_000 else script[:20_000] + "\n# The download has the rest.",
        "r" if tool == "R" else "python",
    )


def _saved(session: Session) -> None:
    data = session.data
    st.markdown(
        "A small JSON file with the reading options, recipes, pins and note, but no data. It also "
        "applies to a later file with the same columns."
    )
    download(
        "Save the analysis",
        session.saved,
        f"{stem(data)}-analysis.json",
        primary=True,
    )
    # Its reading options may rescue a file that was refused.
    target = session.refused.file if session.refused else data
    widgets.upload(
        f"Apply a saved analysis to {plain(target.name)}",
        "saved",
        lambda _, content: session.restore(content),
        type=["json"],
        max_upload_size=20,
    )
    st.markdown(
        "**Link.** The address bar always holds the page, the example and both recipes. For your "
        "own file, a link asks for the file again."
    )


def show(session: Session, fits: dict[str, Fit]) -> None:
    views = {
        "Report": partial(_report, session),
        "Tables": partial(_tables, session, fits),
        "Code": partial(_code, session, fits),
        "Saved analysis and link": partial(_saved, session),
    }
    widgets.tabs("export", views)
