"""The whole path in Chromium, against the real server and a real worker."""

import re

from playwright.sync_api import expect

import scalewright
from tests.site.browsing import click, upload
from tests.support import items_csv, labelled_crowd


def annotate(page, link, gold_of, attentive):
    page.goto(link)
    click(page, "I agree")
    for number in range(1, 38):
        expect(page.get_by_role("heading")).to_have_text(f"Item {number} of 37")
        text = page.locator("dd").last.inner_text()
        if check := re.search("choose “(.*)”", text):
            label = check[1] if attentive else "entailment" if check[1] == "neutral" else "neutral"
        else:
            label = gold_of[text]
        page.get_by_role("button", name=label).press("Enter")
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
    upload(researcher, items_csv(key), "Preview")
    click(researcher, "Import 36 items")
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
    expect(main).to_contain_text("1 annotator (failed attention checks)")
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
