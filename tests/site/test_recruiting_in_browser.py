"""Recruiting in Chromium, against the real server and a real worker."""

import re

import pytest
from playwright.sync_api import expect

from tests.fake_prolific import TOKEN, FakeProlific
from tests.site.browsing import assert_accessible, click, upload

ITEMS = "item,text,gold,role\na,Say yes.,yes,test\nb,Say no.,no,test\nc,Now say yes.,yes,check"


@pytest.fixture
def fake(environment):
    server = FakeProlific()
    environment["SCALEWRIGHT_PROLIFIC_API"] = server.url
    yield server
    server.close()


def answer_all(page):
    for number in (1, 2, 3):
        expect(page.get_by_role("heading")).to_have_text(f"Item {number} of 3")
        click(page, re.search(r"(\w+)\.", page.locator("dd").inner_text())[1])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_signing_up_to_approved_earnings_and_then_by_prolific(fake, start, new_page):
    _, (site, admin_link) = start("serve")
    researcher = new_page()
    researcher.goto(admin_link)
    click(researcher, "New study")
    researcher.get_by_label("Title").fill("Yes or no")
    researcher.get_by_label("Kind of item").select_option("text")
    click(researcher, "Create study")
    click(researcher, "Upload items")
    upload(researcher, ITEMS, "Preview")
    click(researcher, "Import 3 items")
    click(researcher, "Open the study")
    click(researcher, "Recruit")
    recruit = researcher.url
    click(researcher, "Set up the board")
    researcher.get_by_label("Reward", exact=True).fill("0.70")
    researcher.get_by_label("Budget").fill("10")
    press(researcher, "Save")
    click(researcher, "Put it on the board")

    worker = new_page(viewport={"width": 390, "height": 800})
    worker.goto(f"{site}board/")
    click(worker, "Sign up")
    worker.get_by_label("Username").fill("wren")
    for label in ("Password", "Password confirmation"):
        worker.get_by_label(label, exact=True).fill("plum-orchard-7")
    worker.get_by_label("Where do you live?").select_option("GB")
    worker.get_by_label("How to pay you").fill("wren@example.org")
    press(worker, "Sign up")
    expect(worker.get_by_role("article")).to_contain_text("0.70 USD")
    assert_accessible(worker)
    click(worker, "Preview")
    click(worker, "accept and start")
    answer_all(worker)
    click(worker, "See your work")
    expect(worker.get_by_role("article")).to_contain_text("awaiting review")

    researcher.reload()
    assert_accessible(researcher)
    researcher.get_by_label("Tick all on this page").check()
    researcher.get_by_label("Message to those ticked").fill("Careful work.")
    press(researcher, "Approve")
    click(researcher, "Make a file for 0.70 USD")
    with researcher.expect_download() as download:
        click(researcher, "Payout 1")
    assert "wren,wren@example.org,0.70,USD" in download.value.path().read_text()
    worker.reload()
    for words in ("Earned0.70 USD", "100.0%", "Careful work."):
        expect(worker.get_by_role("main")).to_contain_text(words)
    assert_accessible(worker)

    researcher.goto(recruit)
    click(researcher, "Set up Prolific")
    click(researcher, "Enter it")
    researcher.get_by_label("API token").fill(TOKEN)
    press(researcher, "Save")
    for label, text in {"Description": "Say yes or no.", "Places": "3", "Reward": "1"}.items():
        researcher.get_by_label(label, exact=True).fill(text)
    click(researcher, "Make the draft")
    researcher.get_by_label("Spend 4.00 USD").check()
    click(researcher, "Publish on Prolific")
    expect(researcher.get_by_role("button", name="Pause")).to_be_visible()

    participant, submission = new_page(), fake.arrive()
    # The page is stood in for, so nothing leaves this machine.
    participant.route("https://app.prolific.com/**", lambda route: route.fulfill(body="Submitted"))
    participant.goto(fake.address(submission))
    click(participant, "I agree")
    answer_all(participant)
    (remote,) = fake.studies.values()
    participant.wait_for_url(f"**/submissions/complete?cc={remote['completion_codes'][0]['code']}")
    submission["status"] = "AWAITING REVIEW"
    researcher.reload()
    researcher.get_by_label("Tick all on this page").check()
    press(researcher, "Approve")
    expect(researcher.get_by_role("table").get_by_text("approved")).to_be_visible()
    assert submission["status"] == "APPROVED"
