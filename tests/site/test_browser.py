"""The whole path in Chromium, against the real server and a real worker."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import scalewright
from tests.support import items_csv, labelled_crowd

# Holds a button as it is 200 ms after its page appears, however slow this machine is.
JUST_AFTER_LOADING = """button => {
    button.style.animationName = "none";
    button.getAnimations();
    button.style.animationName = "";
    button.getAnimations().forEach(animation => { animation.pause(); animation.currentTime = 200 });
}"""


@pytest.fixture
def new_page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        yield browser.new_page  # each has its own cookies
        browser.close()


def click(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).click()


def upload(page, text, button):
    content = {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(content)
    page.get_by_role("button", name=button, exact=True).click()


def annotate(page, link, gold_of, attentive):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(link)
    click(page, "Start")
    for number in range(1, 38):
        expect(page.get_by_role("heading")).to_have_text(f"Item {number} of 37")
        text = page.locator("dd").last.inner_text()
        if check := re.search("choose “(.*)”", text):
            label = check[1] if attentive else "entailment" if check[1] == "neutral" else "neutral"
        else:
            label = gold_of[text]
        button = page.get_by_role("button", name=label)
        if number > 3:
            button.press("Enter")
            continue
        # A slow double click, whose second half lands on the next item's page.
        button.click()
        expect(page.get_by_role("heading")).to_have_text(f"Item {number + 1} of 37")
        button.evaluate(JUST_AFTER_LOADING)
        box = button.bounding_box()
        page.mouse.click(box["x"] + 20, box["y"] + 20)
        page.reload()
    expect(page.get_by_role("heading")).to_have_text("Thank you")


def test_from_items_to_a_scored_system(start, run, new_page):
    answers, key = labelled_crowd(1500)
    answers["q0"] = (
        answers["q0"].sample(frac=1, random_state=0).to_numpy()
    )  # now unrelated to ability
    _, (site, admin_link) = start("serve")

    researcher = new_page()
    researcher.goto(run("invite", "researcher", "--url", site).stdout.strip())
    click(researcher, "Sign me in")
    click(researcher, "New study")
    researcher.get_by_label("Title").fill("Inference")
    click(researcher, "Create study")
    click(researcher, "Upload items")
    upload(researcher, items_csv(key), "Upload")
    click(researcher, "Open the study")
    link = researcher.locator("#annotator-link").inner_text()

    gold_of = {f"Hypothesis {number}.": gold for number, gold in enumerate(key.values())}
    annotate(new_page(), link, gold_of, attentive=True)
    annotate(new_page(), link, gold_of, attentive=False)

    click(researcher, "Upload responses")
    upload(researcher, answers.to_csv(), "Upload")
    click(researcher, "Build a scale")
    with researcher.expect_response(re.compile("/progress/")):
        click(researcher, "Start build")
    main = researcher.get_by_role("main")
    expect(main).to_contain_text("ready for an admin to review", timeout=90_000)
    expect(main).to_contain_text("Built from 1,501 respondents")
    expect(main).to_contain_text("failing an attention check: 1")
    expect(main).to_contain_text("contradiction: Round 1: removed 'q0' (discrimination)")
    expect(researcher.get_by_role("button", name="Publish")).to_have_count(0)

    admin = new_page()
    admin.goto(admin_link)
    click(admin, "Review")
    click(admin, "Build 1")
    expect(admin.get_by_role("img", name="Chance of answering item")).to_have_count(36)
    click(admin, "Publish")
    expect(admin.get_by_role("status")).to_contain_text("Published")

    visitor = new_page()
    visitor.goto(site + "scales/")
    click(visitor, "Inference")
    with visitor.expect_download() as download:
        click(visitor, "Download the scale")
    scale = scalewright.load(download.value.path())
    assert set(scale.items.index) == set(key) - {"q0"}
    system = answers.iloc[0]
    upload(visitor, system.rename("label").rename_axis("item").to_csv(), "Score")
    percentile = scale.score(system)["percentile"].iloc[0]
    expect(visitor.locator(".result dd").nth(2)).to_have_text(f"{percentile:.1f}")
