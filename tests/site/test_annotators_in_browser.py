"""A study set up in Chromium, and the annotators who then come to it."""

import re

import pytest
from playwright.sync_api import expect

from tests.site.browsing import assert_accessible, click, upload

ROLES = {"practice": 1, "screening": 3, "check": 2, "test": 4}
ITEMS = "words,verdict,role,feedback\n" + "".join(
    f"The {role} text {n} is {gold}.,{gold},{role},It says so.\n"
    for role, size in ROLES.items()
    for n, gold in enumerate((["good", "bad"] * size)[:size])
)
PHONE = {"width": 375, "height": 700}
TRANSFERRED = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize || 0), 0)"
# Holds a button as it is 200 ms after its item appears, however slow this machine is.
JUST_AFTER_APPEARING = """button => {
    button.style.animationName = "none";
    button.getAnimations();
    button.style.animationName = "";
    button.getAnimations().forEach(animation => { animation.pause(); animation.currentTime = 200 });
}"""


@pytest.fixture
def researcher(start, new_page):
    """Their page, showing a study that they have just opened."""
    page = new_page()
    page.goto(start("serve")[1][1])
    click(page, "New study")
    page.get_by_label("Title").fill("Verdicts")
    page.get_by_label("Kind of item").select_option("Single text")
    page.get_by_label("Instructions").fill("Say whether it is **good** or **bad**.")
    click(page, "Create study")
    click(page, "Upload items")
    upload(page, ITEMS, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("needs a column for the text")
    page.get_by_label("Text", exact=True).select_option("words")
    page.get_by_label("Gold", exact=True).select_option("verdict")
    expect(page.locator("#preview")).to_contain_text("Annotators choose from: bad, good")
    assert_accessible(page)
    click(page, "Import 10 items")
    assert_accessible(page)
    click(page, "Change the settings")
    page.get_by_label("needed to pass screening").fill("2")
    page.get_by_label("Failed checks allowed").fill("1")
    click(page, "Save")
    click(page, "Open the study")
    return page


def enter(page, researcher, query=""):
    page.goto(researcher.locator("#annotator-link").inner_text() + query)
    click(page, "I agree")
    return page


def choice(page, wrong=()):
    """The label that the item's text asks for or, for items in the roles `wrong`, the other."""
    role, gold = re.search(r"The (\w+) .* (\w+)\.", page.locator("dd").inner_text()).groups()
    return {"good": "bad", "bad": "good"}[gold] if role in wrong else gold


def answer(page, items, wrong=()):
    for _ in range(items):
        heading = page.get_by_role("heading").inner_text()
        page.get_by_role("button", name=choice(page, wrong)).press("Enter")
        if heading.startswith("Practice"):
            page.get_by_role("button", name="Continue").press("Enter")
        expect(page.get_by_role("heading")).not_to_have_text(heading)


def test_a_passing_a_screened_out_and_an_inattentive_annotator(researcher, new_page):
    page, requests = new_page(), []
    page.goto(researcher.locator("#annotator-link").inner_text())
    assert_accessible(page)
    weight = page.evaluate(TRANSFERRED)
    click(page, "I agree")
    expect(page.get_by_role("heading")).to_have_text("Practice 1 of 1")
    assert 10_000 < weight + page.evaluate(TRANSFERRED) < 100_000
    page.get_by_role("button", name="bad").click()
    expect(page.get_by_role("alert")).to_contain_text("The answer is “good”")
    assert_accessible(page)
    click(page, "Continue")
    expect(page.get_by_role("heading")).to_have_text("Qualifying item 1 of 3")
    answer(page, 3)

    page.on("request", lambda request: requests.append(request.method))
    for number in range(1, 7):
        expect(page.get_by_role("heading")).to_have_text(f"Item {number} of 6")
        expect(page.get_by_role("heading")).to_be_focused()
        assert_accessible(page)
        page.locator("dd").select_text()
        page.keyboard.press("ControlOrMeta+c")
        page.wait_for_timeout(200)  # a key pressed sooner is taken for a bounce
        page.keyboard.press({"bad": "1", "good": "2"}[choice(page)])
    expect(page.locator("#code")).to_have_text(re.compile(r"\w{8}"))
    assert requests == ["POST"] * 6
    assert_accessible(page)

    out = enter(new_page(viewport=PHONE, color_scheme="dark"), researcher)
    assert_accessible(out)
    answer(out, 4, wrong=["screening"])
    expect(out.get_by_role("heading")).to_have_text("Thank you for trying")
    assert_accessible(out)

    careless = enter(new_page(java_script_enabled=False, viewport=PHONE), researcher)
    answer(careless, 3)
    careless.go_back()
    careless.get_by_role("button", name=choice(careless, wrong=["screening"])).press("Enter")
    expect(careless.get_by_role("alert")).to_contain_text("your first answer stands")
    answer(careless, 7, wrong=["check"])
    expect(careless.get_by_role("heading")).to_have_text("Thank you")

    declining = new_page()
    declining.goto(researcher.locator("#annotator-link").inner_text())
    click(declining, "Decline")
    expect(declining.get_by_role("heading")).to_have_text("You have declined")

    funnel = researcher.locator(".bars")  # with no reload: the dashboard is live
    expect(funnel).to_contain_text("1 declined", timeout=30_000)
    expect(funnel.locator(".number")).to_have_text(["4", "3", "3", "2", "2", "1"])
    expect(funnel).to_contain_text("1 failed attention checks")
    click(researcher, "Annotators")
    expect(researcher.get_by_role("table")).to_contain_text("copied text from 4 items")
    for size in ({"width": 1200, "height": 800}, PHONE):
        researcher.set_viewport_size(size)
        for name in ("Annotators", "P1", "Items", "7", "Settings", "Export", "Overview"):
            researcher.get_by_role("link", name=name, exact=True).click()
            researcher.wait_for_load_state()
            assert_accessible(researcher)


def test_a_returning_annotator_on_a_poor_connection(researcher, new_page):
    page = enter(new_page(viewport=PHONE), researcher, "?id=ann")
    answer(page, 4)
    heading, status = page.get_by_role("heading"), page.get_by_role("status")

    page.context.set_offline(True)
    page.get_by_role("button", name=choice(page)).click()
    expect(status).to_contain_text("Not saved yet")
    page.context.set_offline(False)
    expect(heading).to_have_text("Item 2 of 6")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/annotate/**", lose_the_reply, times=1)
    page.get_by_role("button", name=choice(page)).click()
    expect(heading).to_have_text("Item 3 of 6")
    expect(status).to_be_empty()

    # The second half of a slow double click lands on the next item.
    button = page.get_by_role("button", name="good")
    button.evaluate(JUST_AFTER_APPEARING)
    box = button.bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    page.get_by_text("Report a problem").click()
    page.get_by_label("What is wrong?").press_sequentially("1 or 2 words are missing")
    click(page, "Send the report")
    expect(page.get_by_role("alert")).to_contain_text("will see your report")
    expect(heading).to_have_text("Item 3 of 6")

    elsewhere = new_page()  # another device, with no cookies
    elsewhere.goto(researcher.locator("#annotator-link").inner_text() + "?id=ann")
    expect(elsewhere.get_by_role("heading")).to_have_text("Item 3 of 6")
    answer(elsewhere, 2)
    answer(page, 1)  # the first tab is behind, and catches up
    expect(heading).to_have_text("Item 5 of 6")
    answer(page, 2)
    expect(heading).to_have_text("Thank you")

    researcher.reload()
    expect(researcher.locator(".facts dd").nth(1)).to_have_text("4")
    expect(researcher.get_by_role("main")).to_contain_text("reported 1 item")


def test_going_back_without_cookies_is_still_one_person(researcher, new_page):
    page = enter(new_page(), researcher)
    answer(page, 1)
    address = page.url
    page.context.clear_cookies()
    page.go_back()
    page.context.clear_cookies()
    click(page, "I agree")
    expect(page.get_by_role("heading")).to_have_text("Qualifying item 1 of 3")
    assert page.url == address
