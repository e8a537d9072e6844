import json
import socket
from http.cookiejar import CookieJar
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import scalewright


def test_a_busy_port_is_explained(run):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = run("serve", "--port", busy.getsockname()[1])
    assert result.returncode == 2
    assert "Choose another with --port" in result.stderr


def test_the_demo_builds_publishes_and_survives_a_restart(start, run, tmp_path):
    for _ in range(2):
        process, (sign_in, _, join, board, scales, diversity) = start("demo")
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

        def get(url, base=scales, browser=browser):
            return browser.open(urljoin(base, url)).read().decode()

        assert scales.startswith("http://127.0.0.1:")
        assert get("/healthz") == "ok"
        assert get(scales).count("simulated annotators") == 2
        assert "Up to 10 items" in get(join)
        assert "0.60 XTS" in get(board)
        assert "Everyday inference" in get(sign_in)
        assert "synthetic news site" in get(diversity)
        assert "the gold label may be wrong" in get("/builds/1/")
        (tmp_path / "demo.scale.json").write_text(get("/scales/2/download/"))
        process.terminate()
        assert process.wait(30) == 0

    assert (tmp_path / "home/secret_key").stat().st_mode & 0o077 == 0
    assert len(scalewright.load(tmp_path / "demo.scale.json").items) == 81  # 9 of 90 are flawed
    scores = run("score", "demo.scale.json", "home/example-predictions.csv", "--json")
    fair, constant = json.loads(scores.stdout)
    assert constant["percentile"] < 1 < 20 < fair["percentile"]
