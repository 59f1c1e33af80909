"""Links and tabs from before reading guessed any roles."""

import json
from pathlib import Path

from dashboard.session import link, stored
from dashboard.session.state import Session
from dashboard.session.workspace import File
from pca_core import fit

SAVED = Path(__file__).parents[1] / "saved"
EARLIER = json.loads((SAVED / "format-2-counties.json").read_text("utf-8"))
FILE = File("counties.csv", (SAVED / "counties.csv").read_bytes())


def test_a_link_knows_its_table_and_excludes_the_same_rows_and_columns():
    recipe = json.dumps({"exclude_rows": [3], "exclude_columns": ["id"]})
    session = link.read({"data": EARLIER["data"]["fingerprint"][:16], "a": recipe}, "compare")
    session.open(FILE)
    fitted = fit(session.data, session.choices.a)
    assert list(fitted.columns) == ["area", "farms"]
    assert list(fitted.scores(1).index[:3]) == ["Adams (IL)", "Adams (WI)", "Dane"]


def test_a_tabs_copy_keeps_its_columns():
    desk = {"name": FILE.name, "fingerprint": EARLIER["data"]["fingerprint"], "analysis": EARLIER}
    session = stored.resumed("forgotten", json.dumps({"desks": {"own": desk}, "current": "own"}))
    session.open(FILE)
    assert list(session.data.features) == EARLIER["data"]["features"]
    assert fit(session.data, session.choices.b).n_rows == 11


def record_of_version_2(**changes):
    """As PCA Lens 2.0.0 stored it."""
    analysis = json.loads((SAVED / "format-3.json").read_text("utf-8"))
    about = analysis.pop("data")
    record = {"format": 3, "name": FILE.name, "fingerprint": about["fingerprint"], "read_as": []}
    return record | {"samples": None, "analysis": analysis | {"note": "Mine"}} | changes


def test_work_that_version_2_stored_is_found_and_returns_whole():
    record, session = record_of_version_2(), Session()
    session.open(FILE)
    assert record["fingerprint"] in stored.to_store(session)["names"]
    stored.merge(session, json.dumps(record), None)
    assert session.analysis.note == "Mine"
    assert session.data.features == ("year", "area", "farms")
    assert fit(session.data, session.choices.b).n_rows == 11
    assert session.workspace.work.remarks == (stored.OTHER_VERSION,)


def test_work_on_a_file_that_is_now_read_differently_is_offered():
    session = Session()
    session.open(FILE)
    stored.offer_namesake(session, json.dumps(record_of_version_2(fingerprint="0" * 64)))
    assert session.analysis.note == ""
    stored.accept(session, session.view.offer)
    assert session.analysis.note == "Mine"
    assert fit(session.data, session.choices.b).n_rows == 11
