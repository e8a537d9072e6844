"""`scalewright.assess`: score systems on a scale, and say where they differ from people."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.evaluation.divergences import hellinger_by_row
from scalewright.evaluation.growth import Growth, growth
from scalewright.evaluation.logistic import logistic_fits
from scalewright.evaluation.results import Result, rows_of
from scalewright.formats.predictions import PredictionsLike, as_predictions
from scalewright.formats.tags import TAGS, TagsLike, as_tags, require_systems
from scalewright.irt.curves import chance_right
from scalewright.irt.responses import Floats, Ints
from scalewright.irt.scale import Scale
from scalewright.irt.scoring import unknown_items
from scalewright.tasks.answers import Predictions

SURPRISES = 5
BANDS = 5


class Assessment:
    """Each table is worked out when it is first asked for."""

    def __init__(self, scale: Scale, predictions: Predictions) -> None:
        self.scale, self._given = scale, predictions
        self._headline, self.subscales = scale.score_in_full(predictions)
        self._ids = predictions.items.map(str)
        columns = scale.items.index.map(str).get_indexer(self._ids)[predictions.columns]
        scored = np.flatnonzero(columns >= 0)
        # The answers to scored items, by system and then in the scale's order.
        self._own = scored[np.lexsort([columns[scored], predictions.rows[scored]])]
        self._rows: Ints = predictions.rows[self._own]
        self._columns: Ints = columns[self._own]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """By system: what `Scale.score` gives, its tags, and its Hellinger scores."""
        tags = self._given.tags.reindex(self._headline.index.map(str), columns=TAGS)
        distances = self._distances[~np.isnan(self._distances)]
        rows = self._rows[~np.isnan(self._distances)]
        n, total, squares = (np.bincount(rows, distances**k, len(tags)) for k in range(3))
        note = self._headline["note"] + f" {self._given.note}".rstrip()
        if self._given.probabilities is not None and not self.scale.votes:
            note = (
                note
                + " This scale does not hold the crowd's labels, so there is no Hellinger score."
            )
        return self._headline.assign(
            note=note.str.strip(),
            **{name: tags[name].to_numpy() for name in TAGS},
            hellinger_items=n.astype(int),
            hellinger_mean=total / np.where(n, n, np.nan),
            hellinger_root_sum_squares=np.where(n, np.sqrt(squares), np.nan),
        ).rename_axis("system")

    @cached_property
    def items(self) -> pd.DataFrame:
        """A row per answer to a scored item.

        `expected` is the chance that a person with the system's ability on that subscale is right.
        """
        given, key, items = self._given, self.scale.key, self.scale.items
        ids = items.index.map(str).to_numpy(dtype=object)
        gold = np.array([key and key.gold[item] for item in ids], dtype=object)[self._columns]
        values = given.values[self._own]
        label, correct = None, values == 1
        if key and given.labels:
            label = np.array(given.labels, dtype=object)[values]
            correct = key.are_right(label, gold)
            if key.form:
                label, gold = (
                    np.array(list(map(key.shown, each)), object) for each in (label, gold)
                )
        subscale = pd.Index(list(self.subscales)).get_indexer(pd.Index(items["subscale"]))
        theta = np.array([part["theta"] for part in self.subscales.values()])
        columns = {
            "system": given.respondents[self._rows],
            "item": ids[self._columns],
            "subscale": items["subscale"].to_numpy()[self._columns],
            "difficulty": self.scale.difficulties.to_numpy()[self._columns],
            "label": label,
            "gold": gold,
            "correct": correct,
            "expected": self._chance(theta[subscale[self._columns], self._rows]),
            "hellinger": self._distances,
        }
        return pd.DataFrame(columns)

    @property
    def surprising_misses(self) -> pd.DataFrame:
        """Each system's wrong answers that were the likeliest to be right."""
        return self._surprises(correct=False)

    @property
    def surprising_hits(self) -> pd.DataFrame:
        """Each system's right answers that were the likeliest to be wrong."""
        return self._surprises(correct=True)

    @cached_property
    def by_difficulty(self) -> pd.DataFrame:
        """By system, logit P(correct) = `intercept` + `slope` · difficulty. NaN if undetermined."""
        answers = self.items.dropna(subset="difficulty")
        design = np.column_stack([np.ones(len(answers)), answers["difficulty"]])
        correct, rows = answers["correct"].to_numpy(dtype=bool), self._rows[answers.index]
        fits = logistic_fits(design, correct, rows, len(self.scores))
        return pd.DataFrame(fits, self.scores.index, ["intercept", "slope"])

    @cached_property
    def growth(self) -> Growth:
        """Family against family, for the systems that have a family and a training size."""
        return growth(self.scale, self.scores, self.items["correct"].to_numpy(dtype=bool))

    def results(self, *, items: bool = False) -> list[Result]:
        """Everything about each system, as JSON holds it. `items` adds every answer."""
        records, notes = rows_of(self.scores.reset_index()), self.scale.all_notes
        parts = {name: rows_of(table) for name, table in self.subscales.items()}
        for row, record in enumerate(records):
            scores = {
                k: record.pop(f"hellinger_{k}") for k in ("items", "mean", "root_sum_squares")
            }
            record["system"] = str(record["system"])
            record["subscales"] = {name: part[row] for name, part in parts.items()}
            record |= {"hellinger": scores if scores["items"] else None, "scale_notes": notes}
        details = self._details()
        if items:
            details["items"] = self._by_system(self.items)
        return [r | {k: each[row] for k, each in details.items()} for row, r in enumerate(records)]

    def _details(self) -> dict[str, list[Any]]:
        given, n = self._given, len(self.scores)
        asked, pool = (pd.Index(ids).map(str) for ids in (self.scale.asked, self.scale.pool))
        place = asked.get_indexer(self._ids)[given.columns]
        unanswered = np.ones((n, len(asked)), dtype=bool)
        unanswered[given.rows[place >= 0], place[place >= 0]] = False
        unknown, removed = (
            unknown_items(given, pool),
            self._ids.isin(pool)[given.columns] & (place < 0),
        )
        rows, columns = np.nonzero(unanswered)
        extent = {"difficulty_range": self.scale.difficulty_range}
        curves = zip(rows_of(self.by_difficulty), self._bands(), strict=True)
        return {
            "missing_items": _grouped(asked[columns].tolist(), rows, n),
            "unknown_items": [unknown.get(row, []) for row in range(n)],
            "passed_over": _grouped(
                self._ids[given.columns[removed]].tolist(), given.rows[removed], n
            ),
            "by_difficulty": [fit | extent | {"bands": bands} for fit, bands in curves],
            "surprising_misses": self._by_system(self.surprising_misses),
            "surprising_hits": self._by_system(self.surprising_hits),
        }

    def _bands(self) -> list[list[Any]]:
        """Accuracy on each fifth of the items, from the easiest to the hardest."""
        rank = self.scale.difficulties.rank(method="first") - 1
        band = (BANDS * rank // rank.count()).to_numpy()[self._columns]  # NaN joins no group
        answers = self.items[["difficulty"]].assign(
            accuracy=self.items["correct"], median_person=self._chance(0.0)
        )
        groups = answers.groupby([self._rows, band])
        table = groups.mean().assign(items=groups.size())
        return _grouped(rows_of(table), table.index.get_level_values(0), len(self.scores))

    def _chance(self, theta: Floats | float) -> Floats:
        return chance_right(theta, *self.scale.items[["a", "b", "c"]].to_numpy()[self._columns].T)

    @cached_property
    def _distances(self) -> Floats:
        """NaN where the system gave no probabilities, or the scale has no votes."""
        given, votes = self._given, self.scale.votes
        if given.probabilities is None or not votes:
            return np.full(len(self._own), np.nan)
        ids, labels = self.scale.items.index.map(str), given.labels or []
        crowd = np.array([[votes[item].get(label, 0) for label in labels] for item in ids], float)
        return hellinger_by_row(given.probabilities[self._own], crowd[self._columns])

    def _surprises(self, *, correct: bool) -> pd.DataFrame:
        chance = self.items["expected"] if correct else 1 - self.items["expected"]
        answers = self.items[(self.items["correct"] == correct) & (chance < 0.5)]
        order = np.lexsort([chance.to_numpy()[answers.index], rows := self._rows[answers.index]])
        return answers.iloc[order].groupby(rows[order]).head(SURPRISES)

    def _by_system(self, answers: pd.DataFrame) -> list[list[Any]]:
        records = rows_of(answers.drop(columns="system"))
        return _grouped(records, self._rows[answers.index], len(self.scores))

    def __repr__(self) -> str:
        shown = ["theta", "se", "percentile", "accuracy", "note"]
        return f"<Assessment on '{self.scale.name}'>\n{self.scores[shown]}"


def _grouped(values: list[Any], groups: Any, n_groups: int) -> list[list[Any]]:
    lists: list[list[Any]] = [[] for _ in range(n_groups)]
    for group, value in zip(groups.tolist(), values, strict=True):
        lists[group].append(value)
    return lists


def assess(scale: Scale, predictions: PredictionsLike, tags: TagsLike | None = None) -> Assessment:
    """Score systems, with all that their answers show.

    Parameters
    ----------
    scale : Scale
    predictions : path, open binary file, DataFrame, list of records, or mapping by item
        Labels, a probability for each label, or 1 and 0, in any layout of docs/files.md.
    tags : path, DataFrame, or mapping by system
        Each system's `family` and `training_size`, unless the predictions have those columns.
    """
    if not isinstance(scale, Scale):
        raise InputError("Give a scale, from scalewright.load or from a usable build.")
    given = as_predictions(predictions, scale)
    if tags is not None:
        require_systems(table := as_tags(tags), list(given.respondents.map(str)))
        given = given.tagged(table)
    return Assessment(scale, given)
