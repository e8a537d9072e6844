"""Compare the language identifier with its peers, side by side on one core.

    pip install -r benchmarks/requirements.txt
    python benchmarks/language_speed.py

All choose among the same 46 languages. A speed is in texts per CPU second, at the best of three
runs, which leaves out start-up. Scalewright keeps nothing about a text between runs.
"""

import resource
import time

import numpy as np
import py3langid
from lingua import IsoCode639_1, LanguageDetectorBuilder

from language_data import COMPARED, SETS, dev
from scalewright.language import Identifier, check_language


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def peers():
    py3langid.set_languages(["no" if code == "nb" else code for code in COMPARED])
    yield "py3langid", lambda texts: [py3langid.classify(t)[0].replace("no", "nb") for t in texts]
    codes = [getattr(IsoCode639_1, code.upper()) for code in COMPARED]
    detect = LanguageDetectorBuilder.from_iso_codes_639_1(*codes).build().detect_language_of
    yield "lingua", lambda texts: [x and x.iso_code_639_1.name.lower() for x in map(detect, texts)]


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
    seconds, _ = timed(lambda: Identifier(COMPARED).identify("Hello"))
    print(f"Loading the models and identifying a first text: {seconds:.2f} s")
    identifier = Identifier(COMPARED)
    alone(identifier)
    systems = {"Scalewright": lambda texts: identifier.identify_many(texts)["best"]} | dict(peers())
    for name in SETS:
        rows = dev(name, subset=True).query("language in @COMPARED")
        for system, identify in systems.items():
            runs = [timed(identify, rows["text"].tolist()) for _ in range(3)]
            right = np.mean(np.array(runs[0][1]) == rows["language"].to_numpy())
            speed = len(rows) / min(seconds for seconds, _ in runs)
            print(f"{name:13}{system:12}{right:7.1%}{speed:10,.0f} per second")
