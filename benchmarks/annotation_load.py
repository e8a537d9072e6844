"""Drive a real server over HTTP with a simulated crowd, and check every answer afterwards.

    python benchmarks/annotation_load.py [--json] [--potato PYTHON]

The server is `scalewright serve`, in a new folder. It is measured with an empty study, and again
once a million answers are stored in that study. CPU time is that of all the server's processes,
for saving an answer and sending the next item.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path

import numpy as np

from load.common import ITEMS, LABELS, cpu_seconds
from load.ours import Scalewright
from load.potato import Potato


def measure(site, annotators, answers, think, name):
    """Everyone joins, and then everyone answers at once, `think` seconds apart on average."""
    acknowledged, waits, errors = [], [], []

    def answer_all(person):
        chance = random.Random(person.name)
        try:
            for _ in range(answers):
                time.sleep(chance.uniform(0, 2 * think))
                item, label, start = person.item, chance.choice(LABELS), time.perf_counter()
                person.answer(label)
                waits.append(time.perf_counter() - start)
                acknowledged.append((person.name, item, label))
        except (OSError, HTTPException) as error:
            errors.append(error)

    with ThreadPoolExecutor(annotators) as pool:
        before = cpu_seconds(site.process)
        people = list(pool.map(site.join, [f"{name}-{n}" for n in range(annotators)]))
        joined, requests = cpu_seconds(site.process), sum(p.browser.requests for p in people)
        start = time.perf_counter()
        list(pool.map(answer_all, people))
        seconds, done = time.perf_counter() - start, cpu_seconds(site.process)
    for person in people:
        person.browser.close()

    stored = [row for row in site.stored() if row[0].startswith(f"{name}-")]
    n = max(len(acknowledged), 1)
    return {
        "annotators": annotators,
        "answers": len(acknowledged),
        "cpu_ms_per_answer": round(1000 * (done - joined) / n, 2),
        "cpu_ms_per_join": round(1000 * (joined - before) / annotators, 1),
        "p50_ms": round(1000 * float(np.percentile(waits or [0], 50)), 1),
        "p99_ms": round(1000 * float(np.percentile(waits or [0], 99)), 1),
        "answers_per_second": round(n / seconds),
        "requests_per_answer": round((sum(p.browser.requests for p in people) - requests) / n, 2),
        "errors": len(errors),
        "lost": len(set(acknowledged) - set(stored)),
        "duplicates": sum(n - 1 for n in Counter(row[:2] for row in stored).values()),
    }


def run(site, options):
    crowd = options.annotators, options.answers, options.think
    with site:
        measure(site, 2, 3, 0, "warm")  # loads code and templates
        result = measure(site, *crowd, "first")
        result["first_page_bytes"] = site.first_page_bytes()
        result["export_90000_seconds"] = round(site.export_seconds(1000), 2)
        if options.stored and isinstance(site, Scalewright):
            stored = site.fill(options.stored)
            result["with_many_stored"] = {"stored": stored} | measure(site, *crowd, "later")
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--annotators", type=int, default=100)
    parser.add_argument("--answers", type=int, default=len(ITEMS), help="from each, up to 90")
    parser.add_argument("--think", type=float, default=0, help="mean seconds between answers")
    parser.add_argument("--stored", type=int, default=1_000_000, help="for the second run, or 0")
    parser.add_argument("--potato", type=Path, help="a Python with potato-annotation and gunicorn")
    options = parser.parse_args()
    options.answers = min(options.answers, len(ITEMS))

    with tempfile.TemporaryDirectory() as folder:
        result = run(Scalewright(Path(folder) / "scalewright"), options)
        if options.potato:
            result["potato"] = run(Potato(Path(folder) / "potato", options.potato), options)
    if options.json:
        print(json.dumps(result, indent=2))
        return
    others = {name: result.pop(name) for name in ("with_many_stored", "potato") if name in result}
    print(f"{'':22}{'scalewright':>18}" + "".join(f"{name:>18}" for name in others))
    for name in result:
        print(f"{name:22}" + "".join(f"{r.get(name, ''):>18}" for r in (result, *others.values())))


if __name__ == "__main__":
    main()
