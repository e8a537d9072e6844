import json
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from scalewright import InputError
from scalewright.evaluation import divergence
from scalewright.evaluation.diversity import PROFILES, Metric, Recommendations, Settings, texts
from scalewright.evaluation.diversity.bootstrap import Bootstrap, interval
from scalewright.evaluation.diversity.labels import interpret
from scalewright.evaluation.diversity.metrics import measure
from scalewright.evaluation.diversity.profiles import places_of
from scalewright.report.diversity import page
from scalewright_site.demo.news import STUDIES, simulated_articles, simulated_readers

RNG = np.random.default_rng(0)
ARTICLES = simulated_articles(RNG)
BEHAVIORS, RANKINGS = simulated_readers(ARTICLES, RNG, users=20)
MEANINGS = {feature: meaning for feature, (_, _, meaning) in STUDIES.items()}


def simulated(**more):
    return Recommendations.read(ARTICLES, BEHAVIORS, RANKINGS, meanings=MEANINGS, **more)


def of_values(column, lists, context=(), **more):
    """An article for each value. Each list is a user's, whose history and pool are the context."""
    values = [*context, *(value for each in lists for value in each)]
    news = pd.DataFrame({"article": range(len(values)), column: values})
    known = [str(at) for at in range(len(context))]
    who = {"impression": range(len(lists)), "user": range(len(lists))}
    behaviors = pd.DataFrame(who | {"history": " ".join(known[::-1]), "pool": " ".join(known)})
    rows = [(at, rank) for at, each in enumerate(lists) for rank in range(len(each))]
    ranking = pd.DataFrame(rows, columns=["impression", "rank"])
    ranking["article"] = range(len(context), len(values))
    return Recommendations.read(news, behaviors, {"ours": ranking}, **more)


def as_recommendations(kind, given):
    if kind == "fragmentation":
        return of_values("story", [given["recommendation_stories"], *given["other_lists"]])
    if kind == "activation":
        return of_values("sentiment", [given["recommendation_sentiment"]], given["pool_sentiment"])
    if "pool" not in given:
        column = "topic" if kind == "calibration_topic" else "reading_ease"
        return of_values(column, [given["recommendation"]], given["history_newest_first"])
    # These cases were calculated for the category `news` alone.
    shown = [given["pool"][at] for at in given["recommendation_pool_indexes"]]
    shown, pool = (
        [json.dumps(article["mentions"]) for article in each if article["category"] == "news"]
        for each in (shown, given["pool"])
    )
    return of_values("party" if kind == "representation" else "voices", [shown], pool)


def test_every_exact_reference_value(nli):
    cases = json.loads((nli.parent.parent / "reference/radio-cases.json").read_text())["cases"]
    assert len(cases) == 15
    for case in cases:
        kind, given = case["kind"], case["input"]
        if kind == "divergence":
            p, q = pd.DataFrame([given["P"], given["Q"]]).fillna(0).to_numpy()[:, None]
            found = {name: divergence(p, q, name, given["alpha"])[0] for name in ("kl", "js")}
            assert found == pytest.approx(case["exact"], abs=1e-9), case["id"]
            continue
        read = as_recommendations(kind, given)
        for key, discount in ("discounted", "reciprocal"), ("undiscounted", "none"):
            found = {n: read.score(kind, Settings(n, discount)).iloc[0, 0] for n in ("kl", "js")}
            assert found == pytest.approx(case["exact"][key], abs=1e-9), case["id"]


@pytest.mark.parametrize("width", [2, 5, 40])
def test_the_js_distance_is_a_metric_from_0_to_1(width):
    rng = np.random.default_rng(width)
    p, q, r = rng.random((3, 3000, width)) ** 4 * (rng.random((3, 3000, width)) < 0.5)
    for each in (p, q, r):
        each[np.arange(3000), rng.integers(width, size=3000)] += 0.01
    between = divergence(p, q)
    assert_allclose(between, divergence(q, p), atol=1e-14)
    assert 0 <= between.min() <= between.max() <= 1
    assert (between <= divergence(p, r) + divergence(r, q) + 1e-12).all()
    assert divergence(p, 0.3 * p).max() < 1e-12
    assert_allclose(between, jensenshannon(p, q, 2, axis=1), atol=1e-7)
    assert_allclose(divergence(p, q, "kl"), entropy(p, q, 2, axis=1), atol=1e-12)


def slowly(ids, column, weight, cutoff=None):
    mix = Counter()
    for rank, article in enumerate(ids[:cutoff], start=1):
        mix[ARTICLES.loc[article, column]] += weight(rank)
    return pd.Series(mix).reindex(ARTICLES[column].unique(), fill_value=0).to_numpy(float)


def shown(row):
    pool = [word[:-2] for word in BEHAVIORS["candidates"][row].split()]
    return [pool[at] for at in np.argsort(json.loads(RANKINGS["personalised"]["ranks"][row]))]


@pytest.mark.parametrize(
    ("discount", "weight", "of_history"),
    [
        ("log", lambda r: 1 / np.log2(r + 1), lambda r: 1 / np.log2(r + 1)),
        ((0.5, 1, 0.2), lambda r: {1: 0.5, 2: 1, 3: 0.2}.get(r, 0), lambda r: 1 / r),
    ],
)
def test_discounts_and_a_cutoff_agree_with_a_plain_loop(discount, weight, of_history):
    found = simulated().score("calibration_topic", Settings("js", discount, 5, 0))["personalised"]
    for row in range(10):
        history = slowly(BEHAVIORS["history"][row].split()[::-1], "topic", of_history)
        expected = jensenshannon(history, slowly(shown(row), "topic", weight, 5), 2)
        assert found.iloc[row] == pytest.approx(expected)


def test_fragmentation_is_exact_for_few_users_and_unbiased_for_many():
    mixes = np.array([slowly(shown(row), "story", lambda r: 1 / r) for row in BEHAVIORS.index])
    users, read, plain = BEHAVIORS["user"].to_numpy(), simulated(), Settings(smoothing=0)
    first, second = np.array([p for p in permutations(range(60), 2) if np.ptp(users[list(p)])]).T
    exact = np.bincount(first, jensenshannon(mixes[first], mixes[second], 2, axis=1)) / 57
    assert_allclose(read.score("fragmentation", plain)["personalised"], exact)

    def estimate(seed):
        given = read.articles.feature("story"), "others", read.log, read.rankings
        return measure(*given, Settings(smoothing=0, seed=seed), 120)["personalised"].scores.mean()

    estimates = [estimate(seed) for seed in range(40)]
    assert estimates[0] == estimate(0) != estimates[1]
    assert np.mean(estimates) == pytest.approx(exact.mean(), abs=3 * np.std(estimates) / 40**0.5)


def test_representation_can_aim_at_equal_or_reversed_shares():
    read = of_values("party", [["a: 1; b: 3"]], ["a", "a", "a", "b"])
    scores = [read.score(f"representation{end}").iloc[0, 0] for end in ("", "_equal", "_inverse")]
    assert_allclose(
        scores, [jensenshannon([p, 1 - p], [1, 3], 2) for p in (0.75, 0.5, 0.25)], 0.01, 1e-12
    )


def test_intervals_cover_the_truth_when_a_users_impressions_are_alike():
    rng, users = np.random.default_rng(1), np.repeat(np.arange(1500), 4)
    bootstrap = Bootstrap(users, 0)
    spans = [interval(bootstrap.means(rng.normal(size=1500)[users])) for _ in range(200)]
    assert 0.9 < np.mean([low < 0 < high for low, high in spans]) < 0.99
    assert interval(Bootstrap(users[:36], 0).means(np.arange(36.0))) == (None, None)


def test_votes_stay_a_distribution_and_a_label_for_nothing_keeps_its_weight_out():
    votes = pd.DataFrame([[1, 0, 9], [0, 10, 0], [6, 4, 0]], columns=["Migrant", "Mayor", "Nobody"])
    meanings = {"voices": "migrant=minority, mayor=majority, nobody=none"}
    read = of_values("topic", [["x"]], ["x", "x"], votes={"voices": votes}, meanings=meanings)
    score = read.compare(Settings(smoothing=0)).scores["ours"]["alternative_voices"]
    assert score.mean == pytest.approx(jensenshannon([0.1, 1], [6, 4], 2))
    assert (score.direction.context, score.direction.recommended) == pytest.approx((1 / 11, 0.6))


@pytest.mark.parametrize(
    ("feature", "meaning", "expected"),
    [
        ("activation", 'none, "Sad, angry", glad', ["2", "0", "1"]),
        ("activation", 'glad=1, none=0, "sad, angry=1"', ["1", "0", "1"]),
        ("complexity", 'none, unused, glad, "sad, angry"', ["2", "0", "3"]),
        ("standpoint", "glad=left", ["left", "", "sad, angry"]),
        ("activation", "glad", "labels 'none', 'sad, angry' mean for activation"),
        ("voices", "glad=minority", "labels 'sad, angry' mean for voices"),
        ("voices", "gald=minority", "no label 'gald'"),
        ("standpoint", "glad, none", "needs label=value"),
    ],
)
def test_labels_need_a_meaning(feature, meaning, expected):
    labels = ["glad", "none", "sad, angry"]
    if isinstance(expected, list):
        assert interpret(feature, labels, meaning) == expected
    else:
        with pytest.raises(InputError, match=expected):
            interpret(feature, labels, meaning)


def test_each_model_picks_the_recommender_that_was_made_for_it():
    own = {"<level>": Metric("reading_ease", "others")}
    result = simulated().compare(own=own, sensitivity=True)
    best = {name: model.rank(result.places)[0].recommender for name, model in PROFILES.items()}
    assert (best["liberal"], best["critical"]) == ("personalised", "unheard voices")
    assert result.scores["front page"]["calibration_topic"].shares[0].of == "politics"
    cut = simulated().score("activation", Settings(cutoff=5)).mean()["front page"]
    assert result.sensitivity["cut-off 5"].means["front page"]["activation"] == pytest.approx(cut)

    edited = PROFILES["liberal"].edited(
        dict.fromkeys(PROFILES["liberal"].goals, "ignore") | {"fragmentation": "low"}
    )
    html = page(result, edited)
    assert "Best fit for the edited liberal model: front page" in html
    assert "more minority voices (minority share" in html
    assert "&lt;level&gt;" in html
    assert "<level>" not in html
    assert result.as_json(edited)["front page"]["profile_edited_liberal"]["rank"] == 1


def test_hiding_minorities_does_not_pass_for_hearing_them_and_noise_ranks_nobody():
    noise = np.random.default_rng(0).normal(0, 0.01, (3, 500))
    names, metric = ["hides", "hears", "hears too"], "alternative_voices"
    scores, shifts = (
        {metric: dict(zip(names, noise + np.array(means)[:, None], strict=True))}
        for means in ([0.6, 0.2, 0.201], [-0.4, 0.1, 0.101])
    )
    order = PROFILES["critical"].rank(places_of(scores, shifts))
    assert [(each.rank, each.mean) for each in order] == [(1, 1.5), (1, 1.5), (3, 3)]
    assert order[-1].recommender == "hides"


def test_baselines_ndcg_and_what_cannot_be_scored():
    news = pd.DataFrame({"article": list("abc"), "topic": list("xyz"), "author": "Amina Diallo"})
    behaviors = pd.DataFrame(
        [
            [1, "u", "2024-01-03", "a", "a-0 b-1 c-0"],
            [2, "v", "2024-01-01", "", "c-1"],
            [3, "w", "2024-01-02", "gone", "b-1 c-1"],
            [4, "u", "2024-01-04", "a", "a-0 c-0"],
        ],
        columns=["impression", "user", "time", "history", "candidates"],
    )
    ranks = pd.DataFrame({"impression": [1, 2, 3, 4], "ranks": ["1 3 2", "1", "2 1", "1 2"]})
    result = Recommendations.read(news, behaviors, {"ours": ranks}).compare()
    ours, popular = result.scores["ours"], result.scores["most-popular baseline"]
    assert (ours["ndcg"].mean, ours["ndcg"].unscored) == (pytest.approx(2.5 / 3), 1)
    # By the third day c has two clicks and b one. The click on that day's b does not count yet.
    assert popular["ndcg"].mean == pytest.approx((1 / np.log2(3) + 2) / 3)
    assert (ours["calibration_topic"].scored, ours["calibration_topic"].unscored) == (2, 2)
    assert ours["alternative_voices"].mean is None
    assert "no labels for voices" in ours["alternative_voices"].not_computed
    assert "lacks 1 article: 'gone'" in result.notes[0]
    assert "The critical model cannot rank" in page(result, PROFILES["critical"])


def test_features_of_english_text():
    ease = texts.reading_ease(["The cat sat on the mat.", "Mr. Li ran\nThe U.S. won. He sat.", "7"])
    assert_allclose(ease, [206.835 - 1.015 * n - 84.6 for n in (6, 3, np.nan)])
    strength = texts.sentiment_strength(["A terrible day", "A wonderful day", "A day"])
    assert strength.tolist() == [1, 1, 0]
    storm, vote = "Storm floods the harbour town", "Council votes on the rent law"
    written = [storm, f"{storm} again", vote, f"{vote} today", storm, storm]
    story = texts.stories(written, np.array([0] * 5 + [1]), np.array([0, 2, 0, np.nan, 9, 0]))
    assert story.tolist() == [0, 0, 2, 2, 4, 5]


def test_other_languages_get_no_feature_that_is_made_for_english():
    english = "The council has voted for a wonderful new harbour after a long debate"
    german = "Der Stadtrat hat nach langem Streit für einen neuen Hafen gestimmt"
    mixed = of_values("title", [[english]], [english, german]).compare()
    assert (mixed.features["activation"].known, mixed.features["activation"].of) == (2, 3)
    assert "1 article not in English: '1'" in mixed.notes[0]
    foreign = of_values("title", [[english]], [german, "Kabinet valt"]).compare().scores["ours"]
    for metric in ("calibration_complexity", "fragmentation", "activation"):
        assert "does not seem to be English" in foreign[metric].not_computed


@pytest.mark.parametrize(
    "given",
    [{"cutoff": 0}, {"divergence": "kl", "smoothing": 0}, {"discount": "mrr"}, {"discount": (0,)}],
)
def test_impossible_settings_are_refused(given):
    with pytest.raises(InputError):
        Settings(**given)
