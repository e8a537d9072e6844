import random

import pytest

from scalewright.language import Identifier, train
from tests.language import textcat

LETTERS = "aaabbcAé中😀_'.\\\0\x1c  \n1(\xa0\u180e"


def test_the_worked_costs_of_the_php_version():
    identifier = Identifier(models=train({"x": "abab ba"}, classic=True), classic=True)
    assert identifier.costs(["aba", "ab", "abab ba"])["x"].tolist() == [6051, 3036, 21]


@pytest.mark.parametrize("seed", range(12))
def test_models_costs_and_decisions_agree_with_a_plain_version(seed):
    rng = random.Random(seed)

    def text(length):
        return "".join(rng.choices(LETTERS, k=length))

    corpora, size = {code: text(400) for code in "pqrs"}, rng.choice([30, 4000])
    models = train(corpora, classic=True, size=size, min_freq=seed % 2)
    expected = {code: textcat.profile(each, size, seed % 2) for code, each in corpora.items()}
    assert dict(models) == expected

    controls = {
        "max_ngrams": rng.choice([15, 100, 3000]),
        "min_freq": rng.choice([0, 0, 1]),
        "min_length": rng.choice([0, 3]),
        "results_ratio": rng.choice([1, 1.05, 1.2]),
        "max_returned": rng.choice([1, 2, 10]),
        "max_proportion": rng.choice([0.5, 0.85, 1]),
        "boosts": rng.choice([{}, {"p": 0.14, "q": 0.05}]),
    }
    identifier = Identifier(models=models, classic=True, **controls)
    texts = ["", "12", "\xa0", *(text(rng.randint(1, 40)) for _ in range(20))]
    costs, found = identifier.costs(texts), identifier.identify_many(texts)
    for row, each in enumerate(texts):
        their_costs, outcome = textcat.classify(each, expected, controls)
        assert costs.iloc[row].to_dict() == their_costs
        assert (found["reason"][row] or identifier.identify(each).languages) == outcome


def test_the_three_measures():
    models = train({"x": "abab ba", "y": "ab"}, classic=True)
    other = textcat.cost("aba", models["y"], 3000, 0)
    worst = len(textcat.profile("aba", 3000)) * 3000
    found = Identifier(models=models, classic=True).identify("aba")
    assert (found.returned, found.ratio) == (1, pytest.approx(other / 6051))
    assert found.proportion == pytest.approx(6051 / worst)
