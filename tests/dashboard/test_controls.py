"""Only the user's own action changes a setting. Each test drives a real browser."""

import json
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from pca_core.scenarios import SCENARIOS
from tests.browser import settled, upload, visit
from tests.pages import PAGES

FOLDED = '[data-testid="stPopoverButton"]:visible, [data-testid="stExpander"] summary:visible'
ELLIPSES = ".mark-line.role-mark path"
# The scenarios share one view, and differ here only in the kinds of control in their popovers.
FOLDING_SCENARIOS = {
    frozenset(p.kind for p in scenario.parameters if p.place == "more" or p.kind == "factors"): key
    for key, scenario in SCENARIOS.items()
}
FOLDING_PAGES = [*(name for name in PAGES if name not in SCENARIOS), *FOLDING_SCENARIOS.values()]


def link(page):
    """The choices that the address holds."""
    return dict(parse_qsl(urlsplit(page.url).query, keep_blank_values=True))


def choose(page, label, entry):
    menu = page.get_by_role("combobox", name=label)
    # Scrolling closes a menu, so it has to be over before the click.
    menu.scroll_into_view_if_needed()
    settled(page)
    menu.click()
    page.get_by_role("option", name=entry).first.click()
    return settled(page)


def click(page, text):
    page.get_by_text(text, exact=True).first.click()
    return settled(page)


def open_and_close_everything(page):
    for folded in page.locator(FOLDED).all():
        for _ in range(2):
            folded.click()
            settled(page)


@pytest.mark.parametrize("name", [*FOLDING_PAGES, "preview"])
def test_opening_and_closing_changes_nothing(browser, address, name):
    path = {"compare": "", "preview": "check"}.get(name, name)
    example = "wine-faults" if name == "preview" else "wine"
    page = visit(browser, f"{address}{path}?example={example}")
    if name == "preview":
        click(page, "Show me")
    choose(page, "Color by", "Nothing")
    if name == "compare":
        click(page, "Edit steps")
    before = link(page)
    assert before["color"] == ""
    open_and_close_everything(page)
    choose(page, "Color by", "alcohol")
    expect(page).to_have_url(re.compile("color=alcohol"))
    assert link(page) == before | {"color": "alcohol"}
    # A change that the address does not hold would be undone first.
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(re.compile("color=(&|$)"))


@pytest.mark.parametrize(
    ("name", "settings"), [("copies", {}), ("units", {"factors": {"ash": 100.0}})]
)
def test_a_scenario_keeps_the_settings_in_its_popover(browser, address, name, settings):
    query = urlencode({"example": "wine", "settings": json.dumps(settings)})
    page = visit(browser, f"{address}{name}?{query}")
    before = page.get_by_role("heading", level=5).inner_text()
    open_and_close_everything(click(page, "Standardize"))
    click(page, "Standardize")
    assert json.loads(link(page)["settings"]) == settings | {"standardize_a": False}
    expect(page.get_by_role("heading", level=5)).to_have_text(before)


def test_the_result_keeps_its_colors_and_axes(browser, address):
    page = choose(visit(browser, f"{address}export?example=wine"), "Size", "column")
    before = link(page)
    open_and_close_everything(page)
    for text in ("Ellipses", "Axes", "Flip"):
        click(page, text)
    after = link(page)
    changed = {key for key in before | after if after.get(key) != before.get(key)}
    assert changed == {"ellipses", "flip_b", "lead"}  # Flip sets the last two.


def test_groups_of_one_color_get_an_ellipse_each(browser, address):
    black = dict.fromkeys(["setosa", "versicolor", "virginica"], "#000000")
    query = urlencode({"example": "iris", "ellipses": "true", "colors": json.dumps(black)})
    page = visit(browser, f"{address}?{query}")
    expect(page.locator(f'{ELLIPSES}[stroke="#000000"]')).to_have_count(2 * 3)


def test_leaving_a_page_before_it_has_loaded_changes_nothing(browser, address):
    page = visit(browser, f"{address}?example=wine-faults")
    before = link(click(click(page, "Swap"), "Swap"))
    # The second click interrupts the first at several stages of its work.
    for delay in (0, 50, 150, 400):
        page.get_by_role("button", name="in B").click()
        page.get_by_role("link", name="Compare").click(delay=delay)
        settled(page).get_by_role("link", name="Compare").click()
        expect(settled(page).get_by_role("checkbox", name="Standardize").last).to_be_checked()
    assert link(click(click(page, "Swap"), "Swap")) == before


def test_an_upload_with_stored_work_stays_open(browser, address, wine, tmp_path):
    wine.to_csv(tmp_path / "wine.csv", index=False)
    context = browser.new_context()
    click(upload(visit(context, address), tmp_path / "wine.csv"), "Standardize").close()
    for _ in range(2):
        page = upload(visit(context, address), tmp_path / "wine.csv")
        expect(page.get_by_text("A: Standardized")).to_be_visible()
        click(page, "Edit steps")
        expect(page.get_by_role("combobox", name="Data")).to_have_value("wine.csv")
        page.close()


def test_a_download_has_the_title_that_was_just_typed(browser, address):
    page = visit(browser, f"{address}export")
    for title in ("Three irises", "Petals and sepals"):
        page.get_by_role("textbox", name="Title").fill(title)
        with page.expect_download() as saved:
            page.get_by_role("button", name="SVG").click()
        assert title in saved.value.path().read_text("utf-8")


def test_caption_and_methods_are_copied(browser, address):
    page = visit(browser, f"{address}export", permissions=["clipboard-read"])
    for k, heading in enumerate(("Caption", "Methods")):
        page.get_by_role("button", name=f"Copy {heading}").click()
        shown = page.get_by_test_id("stCode").nth(k).inner_text()
        assert len(shown) > 40 and page.evaluate("navigator.clipboard.readText()") == shown


@pytest.mark.parametrize(
    ("section", "label", "entry"),
    [("Rows", "Exclude rows", "2"), ("Columns", "Exclude columns", "ash")],
)
def test_a_section_of_the_editor_stays_open(browser, address, section, label, entry):
    page = click(click(visit(browser, f"{address}?example=wine"), "Edit steps"), section)
    choose(page, label, entry)
    expect(page.get_by_text(re.compile(f"^A: .*without.* {entry}"))).to_be_visible()
    expect(page.get_by_role("combobox", name=label)).to_be_focused()


def test_the_focus_stays_on_a_control_that_the_keyboard_used(browser, address):
    page = visit(browser, f"{address}?example=wine")
    box = page.get_by_role("checkbox", name="Standardize").first
    box.press("Space")
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    settled(page)
    expect(box).to_be_focused()
    # This one is replaced by an empty one.
    field = page.get_by_role("textbox", name="Find a row")
    field.fill("178")
    field.press("Enter")
    expect(page.get_by_text("Marked: 1 row.")).to_be_visible()
    expect(field).to_have_value("")
    expect(field).to_be_focused()
