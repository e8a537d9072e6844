import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scalewright import InputError
from scalewright.language import LANGUAGES, Identifier, language_code, load_models, train, words
from scalewright.language.confidence import calibration_error

COMPARED = """af ar bg bn ca cs cy da de el en es et fa fi fr he hi hr hu id it ja ko lt lv mr nb nl
pl pt ro ru sk sl sq sv ta te th tl tr uk ur vi zh""".split()  # noqa: SIM905
ENGLISH, FRENCH = "We walked home after the rain.", "Nous sommes rentrés après la pluie."


@pytest.mark.parametrize(
    ("name", "bar"), [("sentences", 0.97), ("word-pairs", 0.92), ("single-words", 0.837)]
)
def test_it_is_more_accurate_than_lingua_and_calibrated(tatoeba, name, bar):
    for candidates in COMPARED, list(LANGUAGES):
        rows = tatoeba[name].query("language in @candidates")
        found = Identifier(candidates).identify_many(rows["text"])
        right = found["best"] == rows["language"]
        assert calibration_error(found["confidence"], right) < 0.03
        assert candidates is not COMPARED or right.mean() > bar


def test_calibration_error_by_hand():
    confidence, right = np.array([0.9, 0.9, 0.3, 0.3]), np.array([1, 0, 1, 0])
    assert calibration_error(confidence, right) == pytest.approx((0.4 + 0.2) / 2)


def test_a_word_costs_the_mean_rank_of_its_ngrams():
    models = train({"x": "abab ba", "y": "cab"})
    ranks = {ngram: rank for rank, (ngram, _) in enumerate(models["x"], start=1)}
    ngrams = ["a", "b", "a", "_a", "ab", "ba", "a_", "_ab", "aba", "ba_", "_aba", "aba_", "_aba_"]
    mean = np.mean([ranks.get(ngram, 1.4 * len(ranks)) for ngram in ngrams])
    costs = Identifier(models=models).costs(["aba", "ABA, aba!"])["x"]
    assert costs.tolist() == pytest.approx([mean * (3 / 5) ** 0.5] * 2, rel=1e-5)


def test_a_text_gets_the_same_answer_in_any_batch(tatoeba, monkeypatch):
    texts, identifier = tatoeba["sentences"]["text"][::40], Identifier()
    whole = identifier.identify_many(texts)
    assert whole.index.equals(texts.index)
    monkeypatch.setattr(words, "CHUNK", 300)
    pd.testing.assert_frame_equal(identifier.identify_many(texts[::-1])[::-1], whole, rtol=1e-3)


def test_ways_of_typing_make_no_difference():
    typed = [
        "It's a café",
        "IT’S A CAFE\u0301",
        "ｉｔ'ｓ  a (café) 42 😀 https://x.org/der/die @und",
        "'It's' a ca\xadfé\0\ud800",
    ]
    costs = Identifier().costs(typed)
    assert costs.to_numpy() == pytest.approx(np.tile(costs.iloc[0], (4, 1)), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "controls", "reason"),
    [
        (ENGLISH, {}, ""),
        (None, {}, "too short"),
        ("12:30 !", {}, "too short"),
        ("the", {"min_length": 4}, "too short"),
        ("ሰላም እንዴት ነህ", {}, "no match"),
        (ENGLISH, {"max_proportion": 0.01}, "no match"),
        (ENGLISH, {"results_ratio": 50, "max_returned": 1}, "ambiguous"),
        ("sdkfj qwpoe zxmcn lkjhg", {}, "unsure"),
        (FRENCH, {}, "unsure"),
        ("hand", {"min_confidence_for": {"en": 0.999, "German": 0.999}}, "unsure"),
    ],
)
def test_an_abstention_gives_its_reason(text, controls, reason):
    found = Identifier(["en", "de"], **controls).identify_many([text]).iloc[0]
    assert found["best"] in ("en", "de")
    assert (found["reason"], found["language"]) == (reason, "" if reason else "en")
    assert controls or (found["confidence"] < 0.05) == bool(reason)


def test_a_few_latin_letters_do_not_outvote_chinese():
    found = Identifier().identify_many(["我昨天买了一部新的iPhone", "新しいiPhoneを買いました"])
    assert found["language"].tolist() == ["zh", "ja"]


def test_priors_follow_bayes_rule(tatoeba):
    texts = tatoeba["single-words"].query("language in ['da', 'nb']")["text"]
    even = Identifier(["da", "nb"]).probabilities(texts)
    identifier = Identifier(["da", "nb"], priors={"da": 0.8})
    skewed = identifier.probabilities(texts)
    assert np.allclose(skewed["da"], 4 * even["da"] / (4 * even["da"] + even["nb"]))
    assert np.allclose(skewed.sum(axis=1), 1)
    assert (identifier.identify_many(texts)["best"] == skewed.idxmax(axis=1)).all()


def test_a_boost_can_choose_a_language_but_not_make_it_certain():
    found = Identifier(["en", "fr"], boosts={"en": 0.99}).identify(FRENCH)
    assert (found.best, found.reason) == ("en", "unsure")


def test_no_texts_one_candidate_and_a_very_long_text():
    identifier = Identifier("English")
    assert identifier.identify_many([]).columns[:3].tolist() == ["best", "language", "confidence"]
    assert identifier.probabilities([]).shape == (0, 1)
    found = identifier.identify(ENGLISH * 10**5)
    assert (found.languages, found.ratio) == (["en"], np.inf)


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"candidates": ["en", "xx"]}, "no model for 'xx'"),
        ({"boosts": {"en": 1.4}}, "boosts.en"),
        ({"ratio": 2}, "at ratio"),
        ({"min_freq": 2}, "needs classic"),
        ({"priors": {"en": 3}}, "every candidate a prior"),
    ],
)
def test_a_wrong_control_is_named(controls, message):
    with pytest.raises(InputError, match=message):
        Identifier(**controls)


def test_one_string_is_not_read_as_many_letters():
    with pytest.raises(InputError, match="list or a column"):
        Identifier().identify_many(ENGLISH)


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("en", ["en", " EN ", "English", "en-GB", "en_US", "eng", "eng_Latn", "English (UK)"]),
        ("nb", ["no", "Norwegian", "nb-NO", "Norwegian Bokmål", "Bokmal"]),
        ("nn", ["Nynorsk", "Norwegian (Nynorsk)"]),
        ("zh", ["zh-Hant-TW", "cmn", "Chinese (Simplified)", "中文"]),
        (None, ["", "neutral", "no-text", "English-like", "xx", "other"]),
    ],
)
def test_labels_are_read_as_languages(code, labels):
    assert {language_code(label) for label in labels} == {code}


def test_every_named_language_has_a_model_and_the_names_need_no_numpy():
    assert list(LANGUAGES) == list(load_models())
    assert [language_code(name) for name in LANGUAGES.values()] == list(LANGUAGES)
    code = "import sys, scalewright.language.names; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page, names = (Path(__file__).parents[2] / "docs/language.md").read_text(), {}
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    found = names["identifier"].identify_many(names["texts"])
    assert found["language"].tolist() == ["en", "de", ""]
