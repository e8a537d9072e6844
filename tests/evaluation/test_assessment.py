import gzip
import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import scalewright
from scalewright import InputError
from scalewright.evaluation import hellinger
from scalewright.evaluation.ranking import ranks
from scalewright.irt.subscale import ScaleItem
from tests.support import LABELS, crowd, file, labelled_crowd, predictions

ANSWERS, KEY = labelled_crowd()


@pytest.fixture(scope="module")
def scale():
    return scalewright.build(ANSWERS, key=KEY, by="label", exclude="q5").scale


def by_bhattacharyya(p, q):
    """The same distance by another route: H² = 1 − Σ √(p·q)."""
    overlap = sum(math.sqrt(x * y / sum(p) / sum(q)) for x, y in zip(p, q, strict=True))
    return math.sqrt(max(1 - overlap, 0))


def by_optimiser(design, outcome):
    def loss(beta):
        z = design @ beta
        return -log_expit(np.where(outcome, z, -z)).sum(), design.T @ (expit(z) - outcome)

    return minimize(loss, np.zeros(design.shape[1]), jac=True, options={"gtol": 1e-9}).x


def test_hellinger_on_chaosnli(nli):
    """The system is SNLI's own five annotators, against ChaosNLI's hundred."""
    with gzip.open(nli.parent / "nli-text" / "chaosNLI_snli.jsonl.gz") as lines:
        pairs = {pair["uid"]: pair for pair in map(json.loads, lines)}
    order = ["entailment", "neutral", "contradiction"]
    five = {
        uid: [pair["old_labels"].count(label) for label in order] for uid, pair in pairs.items()
    }
    expected = [by_bhattacharyya(five[uid], pair["label_dist"]) for uid, pair in pairs.items()]

    hundred = pd.DataFrame([pair["label_count"] for pair in pairs.values()], list(pairs), order)
    found = hellinger(pd.DataFrame(five, order).T[LABELS], hundred[::-1])
    assert len(found.items) == 1514
    assert_allclose(found.items, expected, atol=1e-7)
    assert found.mean == pytest.approx(sum(expected) / 1514)
    assert found.root_sum_squares == pytest.approx(math.hypot(*expected))


@pytest.mark.parametrize("seed", range(5))
def test_hellinger_is_a_metric_from_0_to_1(seed):
    p, q, r = map(pd.DataFrame, np.random.default_rng(seed).dirichlet([0.3] * 4, (3, 50)))
    between = hellinger(p, q).items
    assert between.between(0, 1).all()
    assert_allclose(between, hellinger(q, p).items)
    assert (between <= hellinger(p, r).items + hellinger(r, q).items + 1e-12).all()
    assert hellinger(p, 7 * p).mean == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (pd.DataFrame({"yes": [1]}, ["a"]), "a column for each of 'yes', 'no'"),
        (pd.DataFrame({"yes": [1], "no": [0]}, ["b"]), "no labels for 1 item: 'b'"),
        (pd.DataFrame({"yes": [2.5], "no": [-1]}, ["a"]), "for 'a' are not probabilities"),
        (pd.DataFrame({"yes": [1, 0], "no": [0, 1]}, ["a", "a"]), "more than one row for 'a'"),
    ],
)
def test_hellinger_refuses_what_it_cannot_match(predicted, message):
    with pytest.raises(InputError, match=message):
        hellinger(predicted, pd.DataFrame({"yes": [3], "no": [1]}, ["a"]))


def test_a_systems_hellinger_is_against_the_votes_of_those_who_built_the_scale(scale):
    given = predictions(scale, wrong=6)
    expected = [
        by_bhattacharyya(given.loc[i], ANSWERS[i].value_counts()[LABELS]) for i in given.index
    ]
    (result,) = scalewright.assess(scale, given[::-1]).results(items=True)
    assert_allclose([answer["hellinger"] for answer in result["items"]], expected, atol=1e-7)
    assert result["hellinger"] == pytest.approx(
        {"items": 35, "mean": np.mean(expected), "root_sum_squares": math.hypot(*expected)}
    )
    assert scalewright.assess(scale, given.idxmax(axis=1)).results()[0]["hellinger"] is None
    (result,) = scalewright.assess(replace(scale, votes={}), given).results()
    assert result["note"].endswith("so there is no Hellinger score.")


@pytest.mark.parametrize("name", ["5GS entailment", "5GS contradiction", "4GS neutral"])
def test_abilities_from_a_scale_file_are_mirts(nli, reference, tmp_path, name):
    expected = reference[name]["two_pl"]
    answers = pd.read_csv(nli / f"irt_file_{name[0]}_coded.csv")[reference[name]["items"]]
    policy = scalewright.Policy(guessing=0)
    scalewright.build(answers, keep=answers.columns, policy=policy).scale.save(tmp_path / "s.json")
    scores = scalewright.assess(scalewright.load(tmp_path / "s.json"), answers[:20]).scores
    assert_allclose(scores["theta"], expected["eap_first_20"], atol=0.005)
    assert_allclose(scores["se"], expected["eap_se_first_20"], atol=0.005)


def test_equal_accuracy_is_not_equal_ability():
    scale = scalewright.build(crowd(800, 16)[0]).scale
    steep = scale.items["a"] > scale.items["a"].median()
    scores = scalewright.assess(scale, pd.DataFrame([steep, ~steep]).astype(int)).scores
    assert scores["accuracy"].tolist() == [0.5, 0.5]
    assert scores["theta"].iloc[0] - scores["theta"].iloc[1] > 0.2


def test_every_form_of_one_system_gives_one_result(scale):
    given = predictions(scale, wrong=9)
    labels = given.idxmax(axis=1).rename("label")
    nested = [{"id": item, "probabilities": row.to_dict()} for item, row in given.iterrows()]
    with_chances = [
        given,
        given.reset_index(),
        given.to_dict("index"),
        given.reset_index().to_dict("records"),
        given.add_prefix("label_probs."),
        given.rename_axis(None),
        given.assign(prediction=labels),
        given.assign(prediction=labels.mask(labels == "neutral", "NA")),
        file((100 * given).add_prefix("P_").to_csv(sep=";", decimal=",")),
        file("\n".join(map(json.dumps, nested)), "x.jsonl"),
    ]
    others = [
        labels,
        labels.to_dict(),
        labels.to_frame(),
        labels.to_frame().T,
        labels.to_frame().T.reset_index(names="id"),
        file(labels.to_csv()),
    ]
    scores = pd.concat(scalewright.assess(scale, each).scores for each in with_chances + others)
    assert_allclose(scores["theta"], scale.score(labels)["theta"].iloc[0])
    assert scores["hellinger_mean"].round(12).value_counts().tolist() == [len(with_chances)]


def test_a_label_that_is_left_out_has_no_probability(scale):
    lines = '{"item": "q0", "p": {"neutral": 1}}\n{"item": "q1", "p": {"e": 0.5, "c": 0.5}}'
    items = scalewright.assess(scale, file(lines, "x.jsonl")).items
    assert items["label"].tolist() == ["neutral", "contradiction"]


def test_what_is_not_scored_is_named_and_not_marked_wrong(scale):
    text = "system,item,label\na,q0,c\na,q1,e\na,q2,n\na,q5,n\na,typo,n\nb,q0,c\nb,q1,\n"
    a, b = scalewright.assess(scale, file(text)).results()
    assert (a["accuracy"], a["unknown_items"], a["passed_over"]) == (1, ["typo"], ["q5"])
    assert ("'typo'" in a["note"], "'typo'" in b["note"]) == (True, False)
    assert a["missing_items"] == [item for item in list(KEY)[3:] if item != "q5"]
    assert (b["theta"], b["unknown_items"], b["missing_items"][0]) == (None, [], "q1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,label\nq0,maybe\nq1,e\nq2,yes", "row 2: 'maybe' is not .* Nor is 'yes' .*row 4"),
        ("item,label\nq0,x\nq1,y\nq2,z", "Nor are 2 more answers: 'y', 'z'"),
        ("item,c,e,n\nq0,.6,.2,.2\nq0,.8,.1,.1", "row 3: .* twice, with different probabilities"),
        ("item,pred,c,e,n\nq0,c,2.1,-1,0", "row 2: .* not probabilities"),
        ("item,label,family\nq0,c,A\nq1,c,B", "row 3: 'data' has two values of family"),
        ("item,label,training_size\nq0,c,8.200", "could mark thousands or decimals"),
        ("item,label,training_size\nq0,c,lots", "row 2: the training size 'lots'"),
    ],
)
def test_bad_predictions_are_refused_with_the_place(scale, text, message):
    with pytest.raises(InputError, match=message):
        scalewright.assess(scale, file(text))


@pytest.mark.parametrize(
    "size", ["8200", "8,200", "0.0082M", "8 200", "8.2k", "8,2 K", "8.2e3", "8200.0"]
)
def test_a_training_size_as_people_write_it(scale, size):
    found = scalewright.assess(scale, file(f'item,label,Training size\nq0,c,"{size}"'))
    assert found.scores["training_size"].tolist() == [8200]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            "item,label,p_neutral,p_entailment\nq0,n,.6,.3",
            "No probabilities were read from 'p_neutral'",
        ),
        ('item,label,probs\nq0,n,"[0.1, 0.2, 0.7]"', "No probabilities were read from 'probs'"),
        ("item,label,c,e,n\nq0,banana,.6,.3,.1", "The likeliest labels were scored"),
    ],
)
def test_answers_that_go_unused_are_named(scale, text, note):
    assert note in scalewright.assess(scale, file(text)).scores["note"].iloc[0]


def test_the_gold_labels_beside_an_output_that_is_no_label_are_not_scored(scale):
    table = pd.DataFrame({"label": KEY, "premise": {item: f"Text {item}" for item in KEY}})
    assert scalewright.assess(scale, table).scores["accuracy"].iloc[0] == 1
    with pytest.raises(InputError, match="output may be 'output'"):
        scalewright.assess(scale, table.assign(output="LABEL_0"))


def test_where_labels_are_numbers_no_other_number_passes_for_one():
    digits = dict(zip(LABELS, "123", strict=True))
    key = {item: digits[gold] for item, gold in KEY.items()}
    scale = scalewright.build(ANSWERS.replace(digits), key=key, by="label").scale
    for given in (key, pd.DataFrame({"correct": dict.fromkeys(key, 1), "epoch": 1})):
        assert scalewright.assess(scale, given).scores["accuracy"].iloc[0] == 1


def test_a_flat_item_that_was_kept_does_not_bend_the_curve():
    answers = crowd(800, 14)[0]
    answers[:, 3] = np.random.default_rng(1).random(800) < 0.2
    kept, removed = (scalewright.build(answers, **{how: 3}).scale for how in ("keep", "exclude"))
    slopes = [scalewright.assess(s, answers[:50]).by_difficulty["slope"] for s in (kept, removed)]
    assert_allclose(*slopes, rtol=0.05, atol=0.05)


def test_surprises_are_the_answers_least_likely_at_the_systems_ability(scale):
    found = scalewright.assess(scale, ANSWERS[:3])
    items, person = scale.items, ANSWERS.iloc[1]
    theta = items["subscale"].map(lambda name: found.subscales[name]["theta"].iloc[1])
    chance = expit(items["a"] * (theta - items["b"]))
    right = person[items.index] == pd.Series(KEY)[items.index]
    result = found.results()[1]
    assert [a["item"] for a in result["surprising_misses"]] == list(
        chance[~right & (chance > 0.5)].nlargest(5).index
    )
    assert [a["item"] for a in result["surprising_hits"]] == list(
        chance[right & (chance < 0.5)].nsmallest(5).index
    )
    assert result["surprising_hits"][0]["expected"] == pytest.approx(chance[right].min())

    design = np.column_stack([np.ones(len(items)), items["b"]])
    assert_allclose(found.by_difficulty.iloc[1], by_optimiser(design, right.to_numpy()), atol=1e-5)
    bands = result["by_difficulty"]["bands"]
    assert bands[0]["accuracy"] == right[items["b"].nsmallest(7).index].mean()


@pytest.mark.parametrize("wrong", [0, 10, 35])
def test_a_pattern_with_no_best_curve_gets_none(scale, wrong):
    assert scalewright.assess(scale, predictions(scale, wrong)).by_difficulty.isna().all(axis=None)


def test_families_against_an_independent_fit(scale):
    rng, b = np.random.default_rng(0), scale.items["b"]
    sizes = [100, 1000, 1000, 50_000]
    right = pd.DataFrame(
        [rng.random(len(b)) < expit(np.log(n) * (0.5 - 0.1 * b) - 3.5) for n in [*sizes, 500]],
        list("vwxyz"),
    )
    tags = pd.DataFrame(
        {"family": ["LSTM", "lstm", "LSTM", "LSTM", "Alone"], "training_size": [*sizes, 500]},
        right.index,
    )
    growth = scalewright.assess(scale, right.astype(int), tags).growth

    difficulty, log_size = np.tile(b, 4), np.log(np.repeat(sizes, len(b)))
    design = np.column_stack([difficulty**0, difficulty, log_size, difficulty * log_size])
    outcome = right[:4].to_numpy().ravel()
    beta = by_optimiser(design, outcome)
    assert_allclose(growth.fits.loc["LSTM", "estimate"], beta, atol=1e-4)
    p = expit(design @ beta)
    bread = np.linalg.inv(design.T @ np.diag(p * (1 - p)) @ design)
    meat = sum(
        np.outer(u, u) for u in (design * (outcome - p)[:, None]).reshape(4, -1, 4).sum(axis=0)
    )
    assert_allclose(growth.fits.loc["LSTM", "se"], np.diag(bread @ meat @ bread) ** 0.5, rtol=1e-3)
    assert growth.fits.loc["Alone"].isna().all(axis=None)

    v, w, x, y, _ = right.loc[:, b > b.median()].mean(axis=1)
    hard = growth.changes.loc["LSTM", "hard"]
    assert_allclose(hard["step"], [np.nan, (w + x) / 2 - v, y - (w + x) / 2])
    assert_allclose(hard["cumulative"], [0, (w + x) / 2 - v, y - v])
    skipping = right.astype(float)
    skipping.loc["y", b.idxmax()] = np.nan
    assert scalewright.assess(scale, skipping, tags).growth.left_out == ["y"]
    with pytest.raises(InputError, match="tags for 'z'"):
        scalewright.assess(scale, right[:4].astype(int), tags)


def test_systems_tie_until_the_first_of_them_is_clearly_abler():
    assert ranks([0.0, 2.0, 1.5, 0.0, 1.1, 0.9], [0.3] * 6) == [5, 1, 1, 5, 3, 3]
    assert ranks([1, 0, 0], [0.1, 0.1, 0.9]) == [1, 2, 2]
    assert ranks([0.67, 0.4, -0.7], [0.75, 0.3, 0.3]) == [1, 1, 3]  # a vague leader hides nothing
    assert ranks([], []) == []


def test_exports_give_the_same_curves_in_the_other_tools_formulas(scale):
    first = scale.subscales[0]
    items = [ScaleItem("q0", 1.5, -0.4, 0.2), *first.items[1:]]
    scale = replace(scale, subscales=[replace(first, items=items), *scale.subscales[1:]])
    a, b, c = np.array([(item.a, item.b, item.c) for item in items]).T
    ours = c + (1 - c) * expit(a * (0.7 - b))

    mirt = pd.read_csv(file(scale.export("mirt", first.name)), index_col="X")
    assert_allclose(mirt["g"] + (mirt["u"] - mirt["g"]) * expit(mirt["a1"] * 0.7 + mirt["d"]), ours)
    py = json.loads(scale.export("py-irt", first.name))
    floor, disc, diff = (np.array(py[name]) for name in ("lambdas", "disc", "diff"))
    assert_allclose(floor + (1 - floor) * expit(disc * (0.7 - diff)), ours)
    assert [py["item_ids"][str(at)] for at in range(len(a))] == list(mirt.index) == list(first.ids)
    assert (py["irt_model"], json.loads(scale.export("py-irt", "neutral"))["irt_model"]) == (
        "3pl",
        "2pl",
    )
    with pytest.raises(InputError, match="Choose a subscale from 'contradiction'"):
        scale.export("mirt")
