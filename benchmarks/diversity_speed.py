"""Time RADio's six scores, and the whole command, on synthetic files in MIND's format.

    python benchmarks/diversity_speed.py 75000 750000

An impression has on average a history of 30 and a pool of 37, all of it ranked. There are 50,000
articles, of which 5,000 are offered. Their words are drawn by their frequency in English, and each
article shares most of them with the others of its story. Times are CPU, on one thread.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

# isort: split
import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from pathlib import Path

ARTICLES, OFFERED = 50_000, 5000
SIX = (
    *("calibration_topic", "calibration_complexity", "fragmentation"),
    *("activation", "representation", "alternative_voices"),
)


def write_files(folder, n):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    with files("textblob.en").joinpath("en-spelling.txt").open() as file:
        words = pd.read_csv(file, sep=" ", comment=";", header=None, na_filter=False)
    ids, story = np.char.add("N", np.arange(ARTICLES).astype(str)), np.arange(ARTICLES) // 3
    drawn = rng.choice(words[0].to_numpy(), (ARTICLES, 45), p=words[1] / words[1].sum())
    drawn = np.where(rng.random(drawn.shape) < 0.8, drawn[story], drawn)
    topics = rng.zipf(1.6, ARTICLES)[story] % 18
    with (folder / "news.tsv").open("w") as file:
        for name, topic, text in zip(ids, topics, drawn, strict=True):
            title, abstract = " ".join(text[:10]), " ".join(text[10:])
            print(
                name, f"topic{topic}", "sub", title, f"{abstract}.", "", [], [], sep="\t", file=file
            )
    columns = {
        "standpoint": rng.choice(["", "", "left", "right", "left: 2; right: 1", "green"], ARTICLES),
        "voices": rng.choice(["", "majority", "minority", "majority: 3; minority: 1"], ARTICLES),
    }
    pd.DataFrame(columns, pd.Index(ids, name="article")).to_csv(folder / "features.csv")

    ids, times = ids.astype(object), pd.date_range("2019-11-09", "2019-11-15", n)
    with (folder / "behaviors.tsv").open("w") as log, (folder / "model.txt").open("w") as ranks:
        for at, when in enumerate(times.strftime("%m/%d/%Y %I:%M:%S %p")):
            history = ids[rng.integers(ARTICLES, size=rng.geometric(1 / 31) - 1)]
            pool = ids[rng.choice(OFFERED, 1 + rng.geometric(1 / 36), replace=False)]
            pool += np.where(np.arange(len(pool)) == rng.integers(len(pool)), "-1", "-0")
            user = f"U{rng.integers(2 * n // 3)}"
            print(at + 1, user, when, " ".join(history), " ".join(pool), sep="\t", file=log)
            print(
                at + 1, str((rng.permutation(len(pool)) + 1).tolist()).replace(" ", ""), file=ranks
            )


def library(folder):
    from scalewright.evaluation.diversity import METRICS, Recommendations

    marks = [time.process_time()]
    read = Recommendations.read(
        *(folder / "news.tsv", folder / "behaviors.tsv", [folder / "model.txt"]),
        features=folder / "features.csv",
    )
    marks.append(time.process_time())
    for metric in SIX:
        read.articles.feature(METRICS[metric].feature)
    marks.append(time.process_time())
    for metric in SIX:
        read.score(metric)
    marks.append(time.process_time())
    return {
        step: marks[at + 1] - marks[at]
        for at, step in enumerate(["reading", "features from text", "the six scores"])
    }


def command(folder, *more):
    """CPU seconds and peak megabytes, with both baselines, intervals and NDCG."""
    given = (
        "--news news.tsv --behaviors behaviors.tsv --predictions model.txt --features features.csv"
    )
    process = subprocess.Popen(
        [sys.executable, "-m", "scalewright_site", "diversity", *given.split(), *more],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def apart(work, *arguments):
    """In a process of its own, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[75_000, 750_000])
    for n in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as name:
            apart(write_files, folder := Path(name), n)
            print(f"{n:,} impressions")
            for step, seconds in apart(library, folder).items():
                print(f"  {step:22} {seconds:6.2f} s {1000 * seconds / n:7.4f} ms each")
            for step, more in (
                ("the command", ["--json"]),
                ("with a report", ["--report", "r.html"]),
            ):
                seconds, peak = command(folder, *more)
                print(f"  {step:22} {seconds:6.2f} s {1000 * seconds / n:7.4f} ms each {peak:6} MB")
