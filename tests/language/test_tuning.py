import pandas as pd
import pytest

from scalewright import InputError
from scalewright.language import Identifier, Profile, Tuning, train, tune


@pytest.fixture(scope="module")
def words(tatoeba):
    """Mostly Danish, with its neighbours, and some Polish that is labelled as none of them."""
    rows = tatoeba["single-words"].query("language in ['da', 'nb', 'sv', 'de', 'pl']")
    danish = tatoeba["word-pairs"].query("language == 'da'")
    return pd.concat([rows, danish], ignore_index=True).replace({"language": {"pl": "other"}})


def test_tuning_helps_and_its_profile_is_what_was_measured(words, tmp_path):
    tuning = tune(words["text"], words["language"].str.upper(), per_language=True)
    assert tuning.after.f05 > tuning.before.f05 + 0.03
    assert tuning.tuned_texts + tuning.after.texts == len(words)
    assert tuning.profile.candidates[0] == "da"
    assert "da" in tuning.profile.min_confidence_for
    assert "'OTHER'" in tuning.notes[0]
    p, r = tuning.after.precision, tuning.after.recall
    assert tuning.after.f05 == pytest.approx(1.25 * p * r / (0.25 * p + r))

    assert Tuning.model_validate_json(tuning.model_dump_json()) == tuning
    tuning.profile.save(path := tmp_path / "a.profile.json")
    assert Identifier(profile=path).profile == tuning.profile
    assert Identifier(profile=path).identify("dziękuję bardzo").language == ""
    with pytest.raises(InputError, match="other models"):
        Identifier(profile=path, models=train({"da": "hej"}))


def test_a_target_precision_is_met_on_other_texts(tatoeba):
    rows = tatoeba["single-words"]
    profile = tune(rows["text"][::2], rows["language"][::2], target_precision=0.95).profile
    answers = Identifier(profile=profile).identify_many(rows["text"][1::2])["language"]
    assert 0.94 < (answers == rows["language"][1::2])[answers != ""].mean() < 0.975


@pytest.mark.parametrize("seed", range(4))
def test_thirty_texts_are_enough_and_a_loss_is_reported(tatoeba, seed):
    rows = (
        tatoeba["word-pairs"].query("language in ['en', 'es', 'fr']").sample(30, random_state=seed)
    )
    tuning = tune(rows["text"], rows["language"], target_precision=[None, 0.99][seed % 2])
    assert sorted(tuning.profile.candidates) == ["en", "es", "fr"]
    assert tuning.after.f05 > 0.8
    assert (tuning.after.f05 < tuning.before.f05) == any("worse" in note for note in tuning.notes)
    assert "rough" in tuning.notes[-1]


def test_labels_that_are_noise_miss_the_target_and_say_so(words):
    shuffled = words["language"].sample(frac=1, random_state=0)
    notes = tune(words["text"], shuffled, target_precision=0.9).notes
    assert any("miss the target" in note for note in notes)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["en"], "2 texts and 1 label"),
        (["same"] * 40, ["en"] * 40, "20 different texts .* has 1"),
        (list("abcdefghijklmnopqrstuvwxyz"), ["neutral"] * 26, "no model for 'neutral'"),
    ],
)
def test_unusable_labels_are_refused(texts, labels, message):
    with pytest.raises(InputError, match=message):
        tune(texts, labels)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{", "", "not JSON"),
        ("language-profile", "scale", "not a profile"),
        ('"version": 1', '"version": 2', "version 2"),
        ("1.05", "0.5", "damaged at results_ratio"),
    ],
)
def test_a_damaged_profile_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        Profile.loads(Profile().dumps().replace(old, new))
