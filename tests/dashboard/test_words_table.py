"""The table of words on Result, in a browser, since only there can its cells be typed in."""

from playwright.sync_api import expect

from tests.browser import settled, visit


def test_words_typed_in_a_row_all_arrive_as_text_and_can_be_undone(browser, address):
    page = visit(browser, f"{address}export?example=wine", (1366, 1400))
    page.get_by_text("Change the words").click()
    box = settled(page).get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] - 60, box["y"] + 52)
    cell = page.locator("#portal textarea")
    main = page.get_by_test_id("stMain")
    # The next word does not wait for the figure.
    for word in ("wines", "assays", "*Body* <b>", "Hue"):
        expect(main.locator("canvas:focus-within")).to_have_count(1)
        page.keyboard.press("Enter")
        cell.fill(word)
        expect(cell).to_have_value(word)
        cell.press("Enter")
        expect(cell).to_have_count(0)
    expect(main).to_contain_text("PC1 (*Body* <b>) and PC2 (Hue) accounted")
    expect(main).to_contain_text("comprised 178 wines and 13 assays")

    settled(page).get_by_role("button", name="Undo").first.click()
    expect(main).not_to_contain_text("(Hue)")
    expect(settled(page).get_by_test_id("stDataFrame").first).not_to_contain_text("Hue")
    assert "Hue" not in page.url
