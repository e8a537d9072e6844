import random

import pytest

from scalewright import InputError
from scalewright.language import Identifier, load_models, save_models, train

TEXTS = {"en": "it's a back\\slash, or $ranks => 'it' isn't", "no": "æ ø å 中文 😀 på"}


@pytest.mark.parametrize(("name", "php"), [("perl", False), ("php", True), ("all.npz", False)])
def test_models_come_back_as_they_were_saved(tmp_path, name, php):
    models = train(TEXTS, classic=True)
    save_models(models, tmp_path / name, php=php)
    loaded = load_models(tmp_path / name)
    assert dict(loaded) == dict(models)
    assert loaded.fingerprint == models.fingerprint
    assert Identifier(["Norwegian"], models=loaded).candidates == ["no"]


@pytest.mark.parametrize(
    "text",
    [
        "_\t 9\ne\t 5\n'\t 2\n",
        "\ufeff_\t9\r\n\r\ne\t5\r\n\t4\r\n'\t2",
        "<?php\n$ngrams = [\n'e' => 5,\n'_' => 9,\n'\\'' => 2,\n];\n"
        "$ranks = [\n'_' => 1,\n'\\'' => 3,\n'e' => 2,\n];\n",
    ],
)
def test_textcats_files_are_read(tmp_path, text):
    (tmp_path / "en.lm").write_bytes(text.encode())
    assert dict(load_models(tmp_path)) == {"en": [("_", 9), ("e", 5), ("'", 2)]}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.lm", b"", "lists no n-grams"),
        ("a.lm", b"something else", "'something' is not 1 to 5"),
        ("a.lm", b"\xe9\t3", "not UTF-8"),
        ("a.npz", b"PK", "not a pack"),
    ],
)
def test_other_files_are_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        load_models(tmp_path / name)


def test_a_label_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="cannot name a file"):
        save_models(train({"a": "x", "../b": "y"}), tmp_path / "models")
    assert not list(tmp_path.iterdir())


def test_the_first_set_with_a_language_gives_its_model():
    queries, articles = train({"en": "cheap flights"}), train({"en": "the cat", "de": "die Katze"})
    assert dict(load_models(queries, articles)) == {"de": articles["de"], "en": queries["en"]}


def test_a_small_model_is_not_drowned_by_large_ones(tatoeba):
    polish = tatoeba["sentences"].query("language == 'pl'")["text"]
    identifier = Identifier(models=load_models(train({"pl": polish[:60]}), "shipped"))
    assert identifier.scorer.size == len(identifier.models["pl"]) < Identifier().scorer.size
    assert (identifier.identify_many(polish[60:])["best"] == "pl").mean() > 0.8


def test_rare_ideographs_keep_a_place_ahead_of_commoner_pairs():
    rng, common = random.Random(0), [chr(0x4E00 + n) for n in range(20)]
    rare = [chr(0x5E00 + n) for n in range(70)]
    text = " ".join(["".join(rng.choices(common, k=5000)), *rare])
    kept = {
        classic: dict(train({"zh": text}, size=200, classic=classic)["zh"]) for classic in (0, 1)
    }
    assert len(kept[False]) == 200
    assert kept[False].keys() >= {*common, *rare}
    assert not kept[True].keys() & rare


def test_names_are_left_out_unless_capitals_are_everywhere():
    models = train({"en": "we have often seen Max there", "de": "der Max hat Hunger und Durst"})
    assert ["x" in dict(models[code]) for code in ("en", "de")] == [False, True]


def test_models_from_little_text_still_give_useful_confidence(tatoeba):
    rows = tatoeba["sentences"].query("language in ['en', 'fr', 'fi', 'pl']")
    models = train(rows[::2].groupby("language")["text"].agg(list).to_dict())
    found = Identifier(models=models).identify_many(rows["text"][1::2])
    assert (found["language"] == rows["language"][1::2]).mean() > 0.93
    assert found["confidence"].mean() > 0.85


def test_text_with_no_words_is_refused():
    with pytest.raises(InputError, match="'de' has no words"):
        train({"en": "fine", "de": "123"})
