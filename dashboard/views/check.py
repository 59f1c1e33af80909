"""What in the table bends the PCA, by how much, and the fix."""

import streamlit as st

from dashboard.controls import sides, widgets
from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session
from pca_core import Finding, InputError, diagnose
from pca_core.diagnostics import CHECKS, effect_in_words, headline, passed_checks, worth_showing
from pca_core.fitting.fit import attempt
from pca_core.wording import listing


def _card(session: Session, side: str, finding: Finding, key: str) -> None:
    recipe = session.recipe(side)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.markdown(f"**{CHECKS[finding.code].title}.** {plain(finding.message)}")
            if finding.action:
                st.markdown(
                    f":small[**Fix:** {plain(finding.action)}. **Effect:** "
                    f"{plain(effect_in_words(finding))}]"
                )
        if finding.action:
            st.button(
                "Show me",
                key=f"show {key}",
                help="Compare with and without this fix",
                on_click=action(lambda: session.compare(recipe, finding.fix(recipe), "compare")),
            )
            st.button(
                "Apply",
                key=f"apply {key}",
                help="Fix both sides",
                on_click=action(session.apply_finding, finding),
            )


def show(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Data check", anchor=False, help=sides.TERMS)
        side = st.radio(
            "Side to check",
            ["A", "B"],
            format_func=lambda s: f"Side {s}",
            horizontal=True,
            label_visibility="collapsed",
        )
        sides.undo_button(session)
    result = attempt(session.data, session.recipe(side))
    if isinstance(result, InputError):
        sides.heading(side, result)
        sides.remedy(session, side, result)
        return
    with widgets.progress("Checking the table and measuring each fix") as report:
        findings = diagnose(session.data, result.recipe, progress=report)
    with st.container(gap="xsmall"):
        widgets.answer(headline(findings))
        sides.heading(side, result)
        for i, finding in enumerate(worth_showing(findings)):
            _card(session, side, finding, str(i))
    if passed := passed_checks(findings):
        st.markdown(f"**Checked, and not found:** {listing(passed, 99)}.")
    st.caption("A fix changes the recipe. The table itself is never changed.")
