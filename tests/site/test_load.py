import json
import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "annotation_load.py"


def test_a_crowd_at_once_loses_and_doubles_nothing(environment):
    options = ["--json", "--annotators", "120", "--answers", "3", "--stored", "900"]
    output = subprocess.check_output([sys.executable, BENCHMARK, *options], env=environment)
    result = json.loads(output)
    for run in (result, result["with_many_stored"]):
        assert (run["answers"], run["requests_per_answer"]) == (360, 1)
        assert (run["errors"], run["lost"], run["duplicates"]) == (0, 0, 0)
    assert result["first_page_bytes"] < 100_000
