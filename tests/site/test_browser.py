"""The whole path in Chromium, against the real server and a real worker."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect

import scalewright
from tests.site.browsing import assert_accessible, click, upload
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


def test_from_items_through_an_overrule_to_a_listed_system(start, run, new_page):
    answers, key = labelled_crowd(1500)
    key["q0"] = "neutral"  # a slip: it is a contradiction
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
    click(researcher, "How many annotators?")
    researcher.get_by_label("Precision").fill("0.02")
    researcher.get_by_role("button", name="Forecast").click()
    expect(researcher.locator("#forecast")).to_contain_text("A precision of 0.02 takes about")
    assert_accessible(researcher)
    click(researcher, "Inference")
    click(researcher, "Build a scale")
    with researcher.expect_response(re.compile("/progress/")):
        click(researcher, "Start build")
    main = researcher.get_by_role("main")
    expect(main).to_contain_text("ready for an admin to review", timeout=90_000)
    expect(main).to_contain_text("Built from 1,501 respondents")
    expect(main).to_contain_text("1 annotator (failed attention checks)")
    expect(main).to_contain_text("35 of 36 items are in")
    expect(researcher.get_by_role("link", name="Publish")).to_have_count(0)

    admin = new_page()
    admin.goto(admin_link)
    click(admin, "Review")
    click(admin, "Build 1")
    admin.set_viewport_size({"width": 390, "height": 800})
    assert_accessible(admin)
    click(admin, "q0")
    expect(admin.get_by_role("main")).to_contain_text("Removed in round 1")
    assert_accessible(admin)
    with admin.expect_download() as download:
        click(admin, "Download SVG")
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("2000/svg}svg")
    admin.get_by_label("Correct its gold label to “contradiction”").check()
    admin.get_by_label("Reason").fill("The crowd is right.")
    click(admin, "Rebuild with this decision")
    expect(admin.get_by_role("main")).to_contain_text("36 of 36 items are in", timeout=90_000)
    click(admin, "Compare")
    expect(admin.get_by_role("row", name="q0")).to_contain_text("neutral → contradiction")
    click(admin, "Build 2")
    click(admin, "Publish…")
    admin.get_by_label("Public").check()
    admin.get_by_label("Licence").fill("CC BY 4.0")
    click(admin, "Publish")
    expect(admin.get_by_role("status")).to_contain_text("Published")

    visitor, system = new_page(), answers.iloc[0]
    predictions = system.rename("label").rename_axis("item").to_csv()
    visitor.goto(site + "scales/")
    click(visitor, "Inference")
    expect(visitor.get_by_role("main")).to_contain_text("The crowd is right.")
    with visitor.expect_download() as download:
        click(visitor, "Download the scale")
    scale = scalewright.load(download.value.path())
    assert scale.key.gold == key | {"q0": "contradiction"}
    percentile = f"{scale.score(system)['percentile'].iloc[0]:.1f}"

    researcher.goto(visitor.url)
    for page in (visitor, researcher):
        click(page, "Score a system")
        upload(page, predictions, "Score")
        expect(page.locator(".result dd").nth(1)).to_contain_text(percentile)
    assert_accessible(researcher)
    click(visitor, "Overview")
    expect(visitor.get_by_role("row", name="mine")).to_have_count(0)
    click(researcher, "List on the leaderboard")
    expect(researcher.get_by_role("status")).to_contain_text("on the leaderboard")
    visitor.reload()
    expect(visitor.get_by_role("row", name="mine")).to_contain_text(percentile)
    assert_accessible(visitor)
