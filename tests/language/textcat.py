"""Wikimedia's TextCat in plain Python, written from its rules and sharing no code with ours."""

import re
from collections import Counter
from fractions import Fraction

SPACES = " \t\n\v\f\r\x85\xa0\u1680\u180e\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


def profile(text, size, min_freq=0):
    counts = Counter()
    for word in filter(None, re.split(f"[0-9(){SPACES}]+", text)):
        word = f"_{word}_"
        counts.update(word[i : i + n] for n in range(1, 6) for i in range(len(word) - n + 1))
    ranked = sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))
    return [entry for entry in ranked if entry[1] > min_freq][:size]


def cost(text, model, size, min_freq):
    ranks = {ngram: rank for rank, (ngram, _) in enumerate(model[:size], start=1)}
    ngrams = [ngram for ngram, _ in profile(text, size, min_freq)]
    return sum(abs(ranks[n] - at) if n in ranks else size for at, n in enumerate(ngrams))


def classify(text, models, c):
    """The costs, and either the languages returned or the reason why there are none."""
    costs = {code: cost(text, m, c["max_ngrams"], c["min_freq"]) for code, m in models.items()}
    for code, boost in c["boosts"].items():
        costs[code] = int(costs[code] * (1 - Fraction(str(boost))) + Fraction(1, 2))
    if len(re.sub("[0-9() \t\n\v\f\r]", "", text)) < max(c["min_length"], 1):
        return costs, "too short"
    ranked = sorted(costs, key=costs.get)
    close = [code for code in ranked if costs[code] <= costs[ranked[0]] * c["results_ratio"]]
    if len(close) > c["max_returned"]:
        return costs, "ambiguous"
    worst = len(profile(text, c["max_ngrams"], c["min_freq"])) * c["max_ngrams"]
    return costs, [
        code for code in close if costs[code] <= worst * c["max_proportion"]
    ] or "no match"
