"""Features that English text yields. Each imports its library, which is slow, only when asked."""

import re
from functools import cache
from threading import Lock

import numpy as np
import pandas as pd
from numpy.typing import NDArray
lazy import networkx
lazy from pyphen import Pyphen
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from textblob.en import polarity

from scalewright.formats.news.lists import batches, places
from scalewright.irt.responses import Floats, Ints
lazy from scalewright.language import check_language

CHECKED = 160  # characters of each text, for its language
STORY_COSINE = 0.5
STORY_DAYS = 3
MOST_LINKS = 10

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
# A full stop after a lone capital or a title, as in "U.S." and "Gov.", ends no sentence.
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!\b[MDJS][rst]\.)(?<!\b(?:Mrs|Gov|Sen|Rep)\.)[\"'”’]? +(?=[^a-z ])"
)
_LEXICON = Lock()  # TextBlob fills it on first use, and another thread could find it half full


def in_english(texts: list[str]) -> NDArray[np.bool_]:
    """Those that are not clearly in another language, or none, unless most seem to be English."""
    found = check_language([text[:CHECKED] for text in texts], "en")
    mostly = ((found["best"] == "en") | (found["verdict"] == "match")).mean() >= 0.5
    return np.asarray((found["verdict"] != "mismatch") & mostly)


def reading_ease(texts: list[str]) -> Floats:
    """Flesch (1948), with syllables counted by Pyphen's hyphenation. Higher is easier."""
    hyphens = Pyphen(lang="en_US").positions
    syllables = cache(lambda word: len(hyphens(word)) + 1)

    def ease(text: str) -> float:
        if not (words := _WORD.findall(text.lower())):
            return np.nan
        sentences = len(_SENTENCE_END.findall(text)) + len(list(filter(None, text.splitlines())))
        per_word = sum(map(syllables, words)) / len(words)
        return 206.835 - 1.015 * len(words) / sentences - 84.6 * per_word

    return np.array([ease(text) for text in texts])


def sentiment_strength(texts: list[str]) -> Floats:
    """The size of TextBlob's polarity, from 0 to 1."""
    with _LEXICON:
        return np.array([abs(polarity(text)) for text in texts], dtype=float)


def stories(texts: list[str], topics: Ints, days: Floats) -> Ints:
    """Louvain communities of the articles that share a topic, three days and most of their words.

    An article that is like no other is a story of its own. One without a date fits any.
    """
    story, graph = np.arange(len(texts)), networkx.Graph()
    try:
        vectors = TfidfVectorizer(stop_words="english").fit_transform(texts)
    except ValueError:  # no text has a word that is not a stop word
        return story
    by_day = np.argsort(days, kind="stable")
    for at in pd.Series(by_day).groupby(topics[by_day]).indices.values():
        members = by_day[np.asarray(at)]
        for rows in batches(len(members), 256):
            some, when = members[rows], days[members]
            earliest, latest = when[rows].min() - STORY_DAYS, when[rows].max() + STORY_DAYS
            others = members[~((when < earliest) | (when > latest))]
            cosines = (vectors[some] @ vectors[others].T).tocoo()
            close = cosines.data >= STORY_COSINE
            first, second = some[cosines.row[close]], others[cosines.col[close]]
            near = (first != second) & ~(np.abs(days[first] - days[second]) > STORY_DAYS)
            first, second, cosine = first[near], second[near], cosines.data[close][near]
            # Only each article's closest links, or a thousand boilerplate texts make a million.
            order = np.lexsort([second, -cosine, first])
            order = order[places(np.unique(first, return_counts=True)[1]) < MOST_LINKS]
            links = (each[order].tolist() for each in (first, second, cosine))
            graph.add_weighted_edges_from(zip(*links, strict=True))
    for community in networkx.community.louvain_communities(graph, seed=0):
        story[list(community)] = min(community)
    return story
