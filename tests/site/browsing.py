"""What the Chromium tests do on a page."""

from axe_playwright_python.sync_playwright import Axe


def click(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def upload(page, text, button):
    content = {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(content)
    page.get_by_role("button", name=button, exact=True).click()


def assert_accessible(page):
    """axe-core finds nothing serious, and the page is no wider than its window."""
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
