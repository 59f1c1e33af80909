"""Links and tabs from before reading guessed any roles."""

import json
from pathlib import Path

from dashboard.session import link
from dashboard.session.returning import _work_from
from dashboard.session.state import Session
from dashboard.session.work import OWN, File
from pca_core import fit

SAVED = Path(__file__).parents[1] / "saved"
EARLIER = json.loads((SAVED / "format-2-counties.json").read_text("utf-8"))
FILE = File("counties.csv", (SAVED / "counties.csv").read_bytes())


def test_a_link_knows_its_table_and_excludes_the_same_rows_and_columns():
    recipe = json.dumps({"exclude_rows": [3], "exclude_columns": ["id"]})
    session = link.read({"data": EARLIER["data"]["fingerprint"][:16], "a": recipe}, "compare")
    session.open(FILE)
    fitted = fit(session.data, session.analysis.a)
    assert list(fitted.columns) == ["area", "farms"]
    assert list(fitted.scores(1).index[:3]) == ["Adams (IL)", "Adams (WI)", "Dane"]


def test_a_tabs_copy_keeps_its_columns():
    desk = {"name": FILE.name, "fingerprint": EARLIER["data"]["fingerprint"], "analysis": EARLIER}
    session = Session()
    session.history.change(
        _work_from(json.dumps({"desks": {OWN: desk}, "current": OWN}), session.work)
    )
    session.open(FILE)
    assert list(session.data.features) == EARLIER["data"]["features"]
    assert fit(session.data, session.analysis.b).n_rows == 11
