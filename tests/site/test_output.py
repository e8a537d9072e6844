import subprocess
import sys

from scalewright_site.cli import output


def test_a_long_table_looks_like_a_short_one(capsys, monkeypatch):
    def printed():
        rows = [("你好 [b]", "a\x1bb", 1.5), ("", "  weakest", -22)]
        output.print_table(["System", "Part"], ["θ"], rows)
        return [line.rstrip() for line in capsys.readouterr().out.splitlines()]

    by_rich = printed()
    monkeypatch.setattr(output, "MOST_TO_WRAP", 1)
    assert printed() == by_rich


def test_a_commands_help_loads_nothing_heavy():
    line = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "scalewright_site",
        "language",
        "tune",
        "--help",
    ]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "Usage:" in done.stdout
    assert [name for name in ("pydantic", "numpy", "django") if name in done.stderr] == []
