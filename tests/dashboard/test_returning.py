"""Reloads, sleep, restarts, Back and double clicks, in a real browser."""

import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import IDLE, new_tab, served, settled, upload, visit
from tests.dashboard.test_earlier_work import SAVED, record_of_version_2

COMMAND = [Path(sys.executable).with_name("pca-lens")]


def pin(page, name):
    page.get_by_role("button", name="Pin", exact=True).click()
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Pin this comparison").click()
    expect(page.get_by_test_id("stSidebar").get_by_role("button", name=name)).to_be_visible()


def work_on(page, file):
    upload(page, file).get_by_text("Standardize", exact=True).first.click()
    pin(settled(page), "My pin")
    page.get_by_role("link", name="Result").click()
    page.get_by_label("What was decided").fill("My note")
    page.get_by_label("What was decided").blur()
    return settled(page)


def expect_the_work(page):
    expect(page.get_by_label("What was decided")).to_have_value("My note")
    expect(page.get_by_role("button", name="My pin")).to_be_visible()
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    expect(page.get_by_role("combobox").first).to_have_value("mine.csv")
    page.get_by_role("link", name="Result").click()
    settled(page)


@pytest.fixture
def file(wine, tmp_path):
    wine.to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


def test_work_returns_after_a_reload_but_not_to_another_browser(browser, address, file):
    page = work_on(visit(browser, address), file)
    page.reload()
    expect_the_work(settled(page))
    other = visit(browser, page.url)
    expect(other.get_by_text("Upload it again")).to_be_visible()
    upload(other, file)
    expect(other.get_by_label("What was decided")).to_have_value("")
    expect(other.get_by_role("button", name="My pin")).to_have_count(0)


def test_work_returns_after_a_sleep_and_after_a_restart(browser, file, tmp_path):
    brief = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "0"}
    with served(COMMAND, tmp_path, **brief) as (address, _):
        page = new_tab(browser)
        page.add_init_script(
            "WebSocket = class extends WebSocket { constructor(...a) { super(...a); "
            "window.socket = this } }"
        )
        page.goto(address)
        work_on(settled(page), file).evaluate("window.socket.close()")
        page.wait_for_function("window.socket.readyState == WebSocket.OPEN")
        expect_the_work(settled(page))
    with served(COMMAND, tmp_path, port=urlsplit(address).port):
        expect(page.get_by_text("The server was restarted")).to_be_visible()
        expect_the_work(upload(page, file))


def test_a_click_while_a_file_is_read_loses_neither(browser, address, wine, tmp_path):
    pd.concat([wine] * 50).to_excel(tmp_path / "slow.xlsx", index=False)
    page = visit(browser, address)
    page.locator('[data-testid="stSidebar"] input[type="file"]').set_input_files(
        tmp_path / "slow.xlsx"
    )
    page.wait_for_function("idle => !document.querySelector(idle)", arg=IDLE)
    page.get_by_text("Standardize", exact=True).first.click()
    expect(page.get_by_text("A: Standardized")).to_be_visible()
    expect(page.get_by_text("The plots show a fixed sample")).to_be_visible()


def test_one_press_of_back_leaves_the_page(browser, address):
    page = visit(browser, f"{address}data")
    page.get_by_role("link", name="Compare").click()
    for _ in range(2):
        settled(page).get_by_text("Standardize", exact=True).first.click()
    settled(page).go_back()
    expect(page.get_by_text("What reading skipped or changed")).to_be_visible()
    settled(page).go_back()
    assert page.url == "about:blank"


def test_a_double_click_acts_once(browser, address):
    page = visit(browser, f"{address}?example=wine-faults")
    for name in ("First", "Second"):
        pin(settled(page), name)
    for link, label in (("Result", "Remove"), ("Data check", "Apply")):
        page.get_by_test_id("stSidebar").get_by_role("link", name=link).click()
        settled(page).get_by_role("button", name=label).first.hover()
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            settled(page)
    expect(page.get_by_role("button", name="Second")).to_be_visible()
    for _ in range(2):
        settled(page).get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="First")).to_be_visible()


def storage(page):
    return page.evaluate("JSON.stringify(localStorage)")


def test_tabs_share_the_work_on_a_served_file(browser, file, tmp_path):
    with served([*COMMAND, file], tmp_path) as (address, _):
        context = browser.new_context()
        first = visit(context, f"{address}export")
        # The second word is typed while the first is on its way.
        first.get_by_label("What was decided").fill("My")
        first.wait_for_function("unfinished().startsWith('a run')")
        first.keyboard.type(" note")
        first.wait_for_function("JSON.stringify(localStorage).includes('My note')")
        second = visit(context, address)
        pin(second, "Second pin")
        second.wait_for_function("JSON.stringify(localStorage).includes('Second pin')")
        assert "My note" in storage(second)
        second.close()
        first.reload()
        expect(first.get_by_role("button", name="Second pin")).to_be_visible()
        expect(first.get_by_label("What was decided")).to_have_value("My note")


def test_a_new_tab_needs_the_file_and_closing_removes_the_work(browser, address):
    earlier = json.loads((SAVED / "format-2-counties.json").read_text("utf-8"))
    fingerprint = earlier["data"]["fingerprint"]
    analysis = earlier | {"note": "From version 1"}
    desks = {"own": {"name": "counties.csv", "fingerprint": fingerprint, "analysis": analysis}}
    entry = {"token": "old token", "work": json.dumps({"desks": desks, "current": "own"})}
    origin = {
        "origin": address.rstrip("/"),
        "localStorage": [{"name": "pca-lens", "value": json.dumps(entry)}],
    }
    context = browser.new_context(storage_state={"cookies": [], "origins": [origin]})
    link = f"{address}export?data={fingerprint[:16]}"
    for _ in range(2):
        page = visit(context, link)
        expect(page.get_by_text("Upload it again")).to_be_visible()
        upload(page, SAVED / "counties.csv")
        expect(page.get_by_label("What was decided")).to_have_value("From version 1")
        assert "token" not in storage(page)
    page.get_by_role("button", name="Close this table").click()
    page.get_by_role("button", name="Close and remove").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.wait_for_function(
        "!JSON.stringify([localStorage, sessionStorage]).includes('counties.csv')"
    )


def test_work_stays_with_its_table_and_returns_in_a_new_tab(browser, address, file, iris):
    iris.to_csv(other := file.with_name("other.csv"), index=False)
    context = browser.new_context()
    page = work_on(visit(context, address), file)
    upload(page, other)
    expect(page.get_by_role("combobox").first).to_have_value("other.csv")
    expect(page.get_by_label("What was decided")).to_have_value("")
    expect(page.get_by_role("button", name="My pin")).to_have_count(0)
    page.close()
    page = upload(visit(context, f"{address}export"), file)
    expect_the_work(page)


def test_links_that_follow_each_other_in_one_tab_keep_its_session(browser, address, file):
    page = work_on(visit(browser, address), file)
    for example in ("wine", "digits", "iris"):
        page.goto(f"{address}?example={example}")
        page.wait_for_url("**/*b=*")
        expect(settled(page).get_by_role("button", name="Undo")).to_be_enabled()
        expect(page.get_by_text("The server was restarted")).to_have_count(0)


def test_work_that_version_2_stored_for_a_file_of_the_same_name_is_offered(browser, address):
    record = record_of_version_2(fingerprint="0" * 64)
    entry = {"stamp": "1", "work": json.dumps(record)}
    origin = {
        "origin": address.rstrip("/"),
        "localStorage": [{"name": f"pca-lens table {'0' * 64}", "value": json.dumps(entry)}],
    }
    context = browser.new_context(storage_state={"cookies": [], "origins": [origin]})
    page = upload(visit(context, f"{address}export"), SAVED / "counties.csv")
    page.get_by_role("button", name="Use the work stored").click()
    expect(page.get_by_label("What was decided")).to_have_value("Mine")
