"""The slider that turns a PCA, on the page and in the report."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.decomposition import PCA

from dashboard.charts.colors import Color
from dashboard.charts.turning import turning_figure
from dashboard.export import report
from pca_core import Dataset
from pca_core.data.examples import example
from pca_core.saving.analysis import Analysis, Pin
from pca_core.saving.choices import Choices
from pca_core.scenarios import SCENARIOS, run
from tests.browser import visit
from tests.dashboard.test_browser import drag

SLIDER = 'input[name="position_at"]'
COUNT_MESSAGES = """() => {
    const send = WebSocket.prototype.send;
    window.sent = 0;
    WebSocket.prototype.send = function (message) { window.sent++; send.call(this, message); };
}"""


def chart_in(page):
    return page.locator('.chart, [data-testid="stVegaLiteChart"]').filter(has=page.locator(SLIDER))


def across(chart):
    dots = chart.locator(".mark-symbol.role-mark").first.locator("path")
    return dots.evaluate_all("all => all.map(dot => dot.transform.baseVal[0].matrix.e)")


def assert_shows(chart, table, column):
    """The bars and the dots are those of scikit-learn's PCA of the table."""
    expect(chart).to_contain_text(f"{table[column].var() / table.var().sum():.1%}")
    scores = PCA(1).fit_transform(table)[:, 0]
    assert abs(np.corrcoef(across(chart), scores)[0, 1]) > 0.99999


def test_the_slider_moves_dots_and_shares_without_the_server(browser, address, wine):
    page = visit(browser, f'{address}units?example=wine&settings={{"factors":{{"alcohol":1000}}}}')
    chart = chart_in(page)
    assert_shows(chart, wine.assign(alcohol=1000 * wine["alcohol"]), "alcohol")
    expect(chart).to_contain_text("Tipping point: × 388")
    page.evaluate(COUNT_MESSAGES)
    page.locator(SLIDER).fill("2")
    assert_shows(chart, wine.assign(alcohol=100 * wine["alcohol"]), "alcohol")
    # The ruler can be dragged too.
    page.locator(SLIDER).scroll_into_view_if_needed()
    start, end = (chart.get_by_text(tick, exact=True).bounding_box() for tick in ("× 100", "× 10"))
    drag(page, *((box["x"] + box["width"] / 2, box["y"] - 8) for box in (start, end)))
    expect(page.locator(SLIDER)).to_have_value("1")
    chart.get_by_text("proline", exact=True).click(force=True)
    expect(chart).to_contain_text("alcohol × 10, unscaled")
    assert page.evaluate("window.sent") == 0

    page.get_by_text("Standardize", exact=True).last.click()
    expect(chart).not_to_contain_text("Tipping point")
    assert page.evaluate("window.sent") > 0
    before = across(chart)
    page.locator(SLIDER).fill("2")
    expect(chart).to_contain_text("alcohol × 100, standardized")
    assert across(chart) == before


def test_the_slider_works_in_the_offline_report(browser, wine, tmp_path):
    analysis = Analysis(pins=(Pin("Matrices", Choices(), "matrices"),))
    report.write(tmp_path / "report.html", report.html(example("wine"), analysis))
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".pin .chart").first).to_contain_text("Eigenvalues")
    page.locator(SLIDER).fill("0.5")
    assert_shows(chart_in(page), wine / wine.std() ** 0.5, "proline")


def test_two_scenarios_have_a_slider_and_its_bars_add_up(wine):
    data = Dataset(wine)
    figures = {
        key: turning_figure(key, run(key, data, {}), Color(data, None), 900, 250)
        for key in SCENARIOS
    }
    assert [key for key, figure in figures.items() if figure] == ["units", "matrices"]
    for figure in filter(None, figures.values()):
        assert np.allclose(figure.data["shares"].groupby("at")["share"].sum(), 1)


@pytest.mark.parametrize(
    ("column", "title"), [("petal width (cm)", "petal width × 10"), ("sepal width (cm)", "sepal")]
)
def test_the_slider_rescales_the_chosen_column(iris, column, title):
    data = Dataset(iris)
    outcome = run("units", data, {"factors": {"petal width (cm)": 10}, "column": column})
    figure = turning_figure("units", outcome, Color(data, None), 900, 250)
    assert figure.data["positions"].set_index("at")["title"][1].startswith(title)
    assert ("other columns are as in B" in figure.caption) == (title == "sepal")


@pytest.mark.parametrize("key", ["units", "matrices"])
def test_a_single_column_is_drawn_on_a_line(key):
    data = Dataset(pd.DataFrame({"x": [1.0, 2, 5]}))
    scores = turning_figure(key, run(key, data, {}), Color(data, None), 900, 250).data["scores"]
    assert set(scores["PC1"]) == {-1, -0.5, 1} and set(scores["PC2"]) == {0}
