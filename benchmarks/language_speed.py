"""Compare the language identifier with its peers, side by side on one core.

    pip install -r benchmarks/requirements.txt
    python benchmarks/language_speed.py [--lingua PYTHON]   # one that has lingua-language-detector

All choose among the same 46 languages. A speed is in texts per CPU second, at the best of three
runs, which leaves out start-up. Scalewright keeps nothing about a text between runs.
"""

import argparse
import json
import resource
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import py3langid

from language_data import COMPARED, SETS, dev
from scalewright.language import Identifier, check_language


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def best_of_three(identify, texts):
    return min((timed(identify, texts) for _ in range(3)), key=lambda run: run[0])


def by_py3langid(texts):
    return [py3langid.classify(text)[0].replace("no", "nb") for text in texts]


def by_lingua(python, texts):
    command = [python, Path(__file__).with_name("language_lingua.py")]
    return json.loads(
        subprocess.check_output(command, input=json.dumps([COMPARED, texts]).encode())
    )


def alone(identifier):
    sentences = dev("sentences", subset=False)["text"].tolist()
    rng = np.random.default_rng(0)
    million = [sentences[at] for at in rng.integers(len(sentences), size=10**6)]
    jobs = {
        "1,000 single calls": lambda: [identifier.identify(text) for text in sentences[:1000]],
        "one text of 30 million characters": lambda: identifier.identify(" ".join(million)),
        "100,000 lines": lambda: identifier.identify_many(million[:100_000]),
        "1,000,000 lines": lambda: identifier.identify_many(million),
        "checking 50,000 lines": lambda: check_language(million[:50_000], "en"),
        "classic, 10,000 lines": lambda: Identifier(classic=True).identify_many(sentences[:10_000]),
    }
    for name, job in jobs.items():
        seconds, peak = timed(job)[0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{name}: {seconds:.2f} s, peak so far {peak / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lingua", metavar="PYTHON")
    lingua = parser.parse_args().lingua
    seconds, _ = timed(lambda: Identifier(COMPARED).identify("Hello"))
    print(f"Loading the models and identifying a first text: {seconds:.2f} s")
    identifier = Identifier(COMPARED)
    alone(identifier)
    py3langid.set_languages(["no" if code == "nb" else code for code in COMPARED])
    systems = {
        "Scalewright": partial(
            best_of_three, lambda texts: identifier.identify_many(texts)["best"]
        ),
        "py3langid": partial(best_of_three, by_py3langid),
    } | ({"lingua": partial(by_lingua, lingua)} if lingua else {})
    for name in SETS:
        rows = dev(name, subset=True).query("language in @COMPARED")
        for system, run in systems.items():
            seconds, found = run(rows["text"].tolist())
            right = np.mean(np.array(found) == rows["language"].to_numpy())
            print(f"{name:13}{system:12}{right:7.1%}{len(rows) / seconds:10,.0f} per second")
