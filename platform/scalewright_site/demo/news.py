"""Simulate a news site: its articles, a crowd that labels them, its readers and recommenders."""

from itertools import product

import numpy as np
import pandas as pd

from scalewright.tasks.answers import Answers
from scalewright.tasks.key import Key

STORIES = {
    "the new harbour": "business",
    "the factory's closure": "business",
    "the rent law": "politics",
    "the town's budget": "politics",
    "the clinic's waiting list": "health",
    "the stadium plan": "sport",
}
# Each feature's question, its labels, the words of a headline that earn each, and their meaning.
STUDIES = {
    "activation": (
        "How heated is the headline?",
        {"calm": "discuss", "tense": "worry about", "heated": "rage over"},
        "calm, tense, heated",
    ),
    "standpoint": (
        "Whose side does it take?",
        {"government": "back the mayor", "opposition": "blame the mayor", "greens": "want trees"},
        "",
    ),
    "voices": (
        "Who is heard?",
        {"officials": "Officials", "newcomers": "Newcomers"},
        "officials=majority, newcomers=minority",
    ),
}


def simulated_articles(rng: np.random.Generator) -> pd.DataFrame:
    """Eight of each story. The columns of `STUDIES` are the truth, which only the crowd gets."""
    rows = product(STORIES, range(8))
    articles = pd.DataFrame(
        [(story, STORIES[story]) for story, _ in rows], columns=["story", "topic"]
    )
    articles["reading_ease"] = rng.normal(60, 14, len(articles)).round()
    words = {}
    for feature, (_, labels, _) in STUDIES.items():
        chances = np.arange(len(labels), 0, -1) ** 1.5
        articles[feature] = rng.choice(list(labels), len(articles), p=chances / chances.sum())
        words[feature] = articles[feature].map(labels)
    start = words["voices"] + " " + words["activation"] + " " + articles["story"]
    articles["title"] = start + ", and " + words["standpoint"]
    return articles.set_axis(pd.Index([f"N{n + 1}" for n in articles.index], name="article"))


def simulated_votes(
    truth: "pd.Series[str]", labels: list[str], rng: np.random.Generator
) -> Answers:
    """Nine people, who each pick at random one time in five."""
    shape = 9, len(truth)
    cells = np.where(rng.random(shape) < 0.2, rng.choice(labels, shape), truth.to_numpy(object))
    people = pd.Index([f"simulated-{n + 1}" for n in range(len(cells))])
    return Answers.from_wide(cells, people, truth.index, Key.of({}, labels), coded=False)


def simulated_readers(
    articles: pd.DataFrame, rng: np.random.Generator, users: int = 60, visits: int = 3
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The impressions, and the rankings of three recommenders, each as a plain table."""
    ids, topics = articles.index.to_numpy(object), pd.factorize(articles["topic"])[0]
    level = rng.normal(60, 12, (users, 1))
    taste = 1.5 * rng.normal(size=(users, topics.max() + 1))[:, topics]
    taste = np.repeat(taste - abs(articles["reading_ease"].to_numpy() - level) / 8, visits, axis=0)

    def top(scores: np.ndarray, n: int) -> np.ndarray:
        return np.argsort(-scores - rng.gumbel(size=scores.shape))[:, :n]

    history, pool = top(taste, 8), top(0 * taste, 16)
    clicked = np.arange(16) == top(np.take_along_axis(taste, pool, 1), 1)
    behaviors = pd.DataFrame(
        {
            "user": np.repeat(np.arange(users), visits),
            "history": map(" ".join, ids[history]),
            "candidates": map(" ".join, ids[pool] + np.where(clicked, "-1", "-0")),
        }
    ).rename_axis("impression")
    stirring = (
        1.0 * (articles["activation"] != "calm")
        + 2.0 * (articles["voices"] == "newcomers")
        + 1.0 * (articles["standpoint"] != "government")
    )
    shared = 2.0 * (articles["topic"] == "politics") + (articles["activation"] == "calm")
    leanings = {
        "personalised": taste,
        "front page": 0.1 * taste + 2 * shared.to_numpy(),
        "unheard voices": 0.3 * taste + stirring.to_numpy(),
    }
    rankings = {}
    for name, leaning in leanings.items():
        order = top(2 * np.take_along_axis(leaning, pool, 1), 16)
        ranks = [str(each) for each in (np.argsort(order) + 1).tolist()]
        rankings[name] = pd.DataFrame({"ranks": ranks}, behaviors.index)
    return behaviors, rankings
