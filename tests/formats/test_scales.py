import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scalewright
from scalewright import InputError
from tests.support import brute_force, crowd, file, labelled_crowd

# Written by the first release, from a simulated crowd. Never regenerate it: add a newer one.
VERSION_1 = Path(__file__).with_name("version-1.scale.json")


@pytest.mark.parametrize("labelled", [True, False])
def test_a_saved_scale_comes_back_whole(tmp_path, labelled):
    answers, key = labelled_crowd() if labelled else (crowd(300, 12)[0], None)
    scale = scalewright.build(answers, key=key, by=key and "label").scale
    scale.save(tmp_path / "x.scale.json")
    loaded = scalewright.load(tmp_path / "x.scale.json")
    assert loaded == scale
    assert loaded.score(answers).equals(scale.score(answers))
    assert [path.name for path in tmp_path.iterdir()] == ["x.scale.json"]


def test_version_1_opens_and_scores_as_it_describes_itself():
    (subscale,) = json.loads(VERSION_1.read_text())["subscales"]
    a, b, c = ([item[name] for item in subscale["items"]] for name in "abc")
    answers = np.tri(len(a))[2:]
    assert_allclose(
        scalewright.load(VERSION_1).score(answers)["theta"],
        brute_force(answers, a, b, c)[1],
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda scale: scale.pop("format"), "not a scale file"),
        (lambda scale: scale.update(version=2), "format version 2.* Upgrade"),
        (lambda scale: scale["subscales"][0]["items"][3].pop("b"), r"subscales\.0\.items\.3\.b"),
        (lambda scale: scale["subscales"][0]["items"][3].update(c=1.5), "c from 0 to under 1"),
        (lambda scale: scale.update(subscales=[]), "needs a subscale"),
    ],
)
def test_a_damaged_scale_is_refused_with_the_place(damage, message):
    content = json.loads(VERSION_1.read_text())
    damage(content)
    with pytest.raises(InputError, match=message):
        scalewright.load(file(json.dumps(content)))
