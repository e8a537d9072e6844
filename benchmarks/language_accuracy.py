"""Measure the language identifier's accuracy, calibration and checks.

Of Tatoeba's texts it reads only each language's first 100, on which nothing was fitted.
"""

import gzip
import json
import unicodedata

import numpy as np
import pandas as pd

from data import folder
from language_data import COMPARED, SETS, dev, joined, mashing
from scalewright.language import Identifier, check_language
from scalewright.language.checking import RELATIVES
from scalewright.language.confidence import calibration_error

FEW = [["en", "de"], ["es", "pt", "it", "fr"], ["da", "nb", "sv"], ["ru", "uk", "bg"], ["zh", "ja"]]


def field(path, name):
    with gzip.open(folder() / path, "rt", encoding="utf-8") as lines:
        return list(dict.fromkeys(json.loads(line)[name] for line in lines))


def show(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.to_string()}")


def scored(rows, **controls):
    identifier = Identifier(**controls)
    rows = rows[rows["language"].isin(identifier.candidates)]
    found = identifier.identify_many(rows["text"])
    right = found["best"] == rows["language"]
    return f"{100 * right.mean():.1f} ({calibration_error(found['confidence'], right):.3f})"


def mostly_english(rows):
    """As on an English site: half of the texts are English."""
    english = rows[rows["language"] == "en"]
    return pd.concat([rows, english.sample(len(rows), replace=True, random_state=0)])


def accuracy(sets):
    boost = {"candidates": COMPARED, "boosts": {"en": 0.14}}
    cases = {
        "46 languages": lambda rows: scored(rows, candidates=COMPARED),
        "all 75": scored,
        **{" ".join(few): lambda rows, few=few: scored(rows, candidates=few) for few in FEW},
        "46, en boosted": lambda rows: scored(rows, **boost),
        "half en, boosted": lambda rows: scored(mostly_english(rows), **boost),
        "half en, prior": lambda rows: scored(
            mostly_english(rows), candidates=COMPARED, priors={"en": 0.5}
        ),
    }
    table = {name: {s: case(rows) for s, rows in sets.items()} for name, case in cases.items()}
    show("Accuracy of `best`, % (calibration error)", table)


def doubts(sets, noise):
    def mean(texts, candidates):
        return round(Identifier(candidates).identify_many(texts)["confidence"].mean(), 3)

    outside = sets["sentences"].query("language not in ['en', 'de']")["text"]
    table = {
        name: {"en de": mean(t, ["en", "de"]), "all": mean(t, None)} for name, t in noise.items()
    }
    show("Mean confidence", table | {"other languages": {"en de": mean(outside, ["en", "de"])}})


def verdicts(pairs):
    found = pd.concat(check_language(texts, expected) for texts, expected in pairs)["verdict"]
    counts = found.value_counts().reindex(["match", "unsure", "mismatch"], fill_value=0)
    return {"texts": len(found), **{v: f"{n} ({n / len(found):.2%})" for v, n in counts.items()}}


def checks(sets, noise):
    def plain(text):
        return "".join(
            c for c in unicodedata.normalize("NFD", text) if not "\u0300" <= c < "\u0370"
        )

    def related(code):
        return {code}.union(*(group.split() for group in RELATIVES if code in group.split()))

    cases = {}
    for name in "sentences", "three sentences":
        texts = dict(list(sets[name].groupby("language")["text"]))
        cases[f"{name}, right"] = [(each, code) for code, each in texts.items()]
        cases[f"{name}, no accents"] = [(each.map(plain), code) for code, each in texts.items()]
        cases[f"{name}, wrong"] = [
            (sets[name].loc[~sets[name]["language"].isin(related(code)), "text"], code)
            for code in texts
        ]
    two = joined(sets["sentences"], 2).query("language != 'en'")["text"]
    one = np.resize(sets["sentences"].query("language == 'en'")["text"], len(two))
    cases["two others, then one en"] = [(two + " " + one, "en")]
    english = [t for f in ("premise", "hypothesis") for t in field("nli-text/train.jsonl.gz", f)]
    sources = {"tnews": "sentence", "afqmc": "sentence1", "ocnli": "sentence2", "cluener": "text"}
    chinese = [t for task, f in sources.items() for t in field(f"clue/{task}/train.json.gz", f)]
    cases |= {"SNLI as en": [(english, "en")], "SNLI as de": [(english, "de")]}
    cases |= {"CLUE as zh": [(chinese, "zh")], "CLUE as en": [(chinese, "en")]}
    cases["hr and bs as sr"] = [(sets["sentences"].query("language in ['hr', 'bs']")["text"], "sr")]
    cases["mashing"] = [(t, code) for t in noise.values() for code in ("en", "de", "pl", "ru")]
    show("check_language", {name: verdicts(pairs) for name, pairs in cases.items()})


if __name__ == "__main__":
    sets = {name: dev(name, subset=True) for name in SETS}
    sets["three sentences"] = joined(sets["sentences"], 3)
    rng = np.random.default_rng(1)
    noise = {f"mashing × {n}": [mashing(rng, n) for _ in range(1000)] for n in (1, 3, 10)}
    accuracy(sets)
    doubts(sets, noise)
    checks(sets, noise)
