"""An item of each kind that takes more than a click, by mouse, by touch and by keyboard."""

import json

import pytest
from playwright.sync_api import expect

from annotations.actions import entering, studies
from annotations.actions.items import Reading, upload_items
from annotations.models import Answer
from tests.site.browsing import assert_accessible
from tests.support import file

# Before the names come a family of five code points, a character outside UTF-16's first plane,
# and a line end that HTML's parser would shorten.
TEXT = "👨‍👩‍👧𠮷\r\n张三在 New York 工作"
NAME, PLACE = [8, 10], [12, 20]
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(autouse=True)
def _beside_playwrights_event_loop(monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")


@pytest.fixture
def pages(live_server, researcher, new_page):
    """Open a study of one item on a desktop's page and a phone's, and say what they answered."""
    desktop, phone = new_page(), new_page(**PHONE)

    def show(kind, row, *wanted, labels=()):
        study = studies.create_study(title="Kinds", kind=kind, checks_each=0, actor=researcher)
        upload_items(
            study, file(json.dumps(row), "i.jsonl"), Reading(labels=labels), actor=researcher
        )
        studies.open_study(study, actor=researcher)
        given = []
        for act in wanted:
            page = phone if act.__name__ == "touch" else desktop
            page.goto(live_server.url + entering.join(study).get_absolute_url())
            if page is phone:
                assert_accessible(page)
            act(page)
            expect(page.get_by_role("heading")).to_have_text("Thank you")
            given.append(Answer.objects.latest("pk").value)
        return given

    return show


def unit(page, text):
    return page.locator("#selectable").get_by_text(text, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, keys):
    page.wait_for_timeout(200)  # shortcuts wait for a key to stop bouncing
    for key in keys.split():
        page.keyboard.press(key.replace("→", "ArrowRight").replace("↓", "ArrowDown"))


def test_one_item_of_each_kind(pages):
    def mouse(page):
        unit(page, "New").drag_to(unit(page, "York"))
        expect(page.locator("#send")).to_be_disabled()
        button(page, "place").click()
        page.get_by_text("Report a problem").click()  # which must not undo the mark
        page.get_by_label("What is wrong?").fill("Nothing")
        button(page, "Send the report").click()
        expect(page.get_by_role("alert")).to_contain_text("will see your report")
        for text in "工", "张":
            unit(page, text).click()
            unit(page, {"工": "作", "张": "三"}[text]).click()
            page.locator("[data-type=name]").click()
        button(page, "Remove 工作").click()
        button(page, "Send 2 marked").click()

    def touch(page):
        for first, last, kind in ("三", "张", "name"), ("New", "York", "place"):
            for target in unit(page, first), unit(page, last), page.locator(f"[data-type={kind}]"):
                target.tap()
        button(page, "Send 2 marked").tap()

    def keyboard(page):
        page.locator("#selectable").focus()
        press(page, "→ ↓ Shift+→ 1 → 2 Delete → Shift+→ 2 Enter")

    given = pages("entities", {"text": TEXT}, mouse, touch, keyboard, labels=["name", "place"])
    assert (
        list(map(json.loads, given))
        == [[[*NAME, "name", "张三"], [*PLACE, "place", "New York"]]] * 3
    )

    def touch(page):
        page.get_by_label("letter by letter").tap()
        for target in unit(page, "Y"), unit(page, "k"), button(page, "Send").first:
            target.tap()

    def keyboard(page):
        page.locator("#selectable").focus()
        press(page, "→ Shift+→ Enter")

    given = pages("passage", {"passage": TEXT, "question": "Where?"}, touch, keyboard)
    assert list(map(json.loads, given)) == [[16, 20, "York"], [0, 6, TEXT[:6]]]

    def mouse(page):
        for blank, letter in (2, "C"), (1, "C"), (2, "A"):  # the second takes C from the first
            page.get_by_label(f"Blank {blank}").select_option(letter)
        button(page, "Send").first.click()

    def touch(page):
        for name in "C. 丙", "A. 甲", "Send":
            button(page, name).first.tap()

    row = {"text": "一#idiom000001#二___", "options": "甲|乙|丙"}
    assert pages("blanks", row, mouse, touch, lambda page: press(page, "c a Enter")) == ["C A"] * 3

    def touch(page):
        expect(page.locator("dd").first.locator("mark")).to_have_text(["张三", "New York"])
        button(page, "same").tap()

    row = {"text": TEXT, "spans": [NAME, PLACE]}
    assert pages("marked", row, touch, labels=["same [1]", "other [0]"]) == ["same [1]"]

    def touch(page):
        page.get_by_label("Find a label").fill("类11")
        expect(page.locator(".choices button:visible")).to_have_count(10)
        button(page, "类118").tap()

    def keyboard(page):
        page.keyboard.type("类5")
        page.keyboard.press("Enter")

    labels = [f"类{n}" for n in range(119)]
    assert pages("text", {"text": "一"}, touch, keyboard, labels=labels) == ["类118", "类5"]
