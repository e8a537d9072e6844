"""Take the README's screenshots from a new demo. It needs the test extras, and chromium on PATH."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

# Each page, and how far down it to look.
PAGES = {
    "build": ("builds/3/", 1290),
    "item": ("builds/3/item/?id=pair-17", 1290),
    "result": ("systems/15/", 940),
    "leaderboard": ("scales/2/", 940),
}


def photograph(sign_in, site):
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(sign_in)
        for name, (address, height) in PAGES.items():
            page.set_viewport_size({"width": 1120, "height": height})
            assert page.goto(site + address).ok
            page.screenshot(path=Path(__file__).with_name("images") / f"{name}.png")


def main():
    command, printed = [sys.executable, "-m", "scalewright_site", "demo", "--port", "0"], ""
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"SCALEWRIGHT_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as demo:
            try:
                while "Ctrl+C" not in printed and demo.poll() is None:
                    printed += demo.stdout.readline()
                sign_in = re.search(r"(http://\S+?/)sign-in/\S+", printed)
                photograph(sign_in[0], sign_in[1])
            finally:
                demo.terminate()


if __name__ == "__main__":
    main()
