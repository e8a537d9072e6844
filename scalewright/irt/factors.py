"""Exploratory factor analysis of tetrachoric correlations, and the split that it suggests.

References
----------
Horn (1965). A rationale and test for the number of factors in factor analysis. Psychometrika,
30, 179-185.
Browne (1972). Oblique rotation to a partially specified target. British Journal of Mathematical
and Statistical Psychology, 25, 207-212.
Jennrich (2002). A simple general method for oblique rotation. Psychometrika, 67, 7-19.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from scalewright.errors import InputError, count
from scalewright.irt.inputs import ResponsesLike, as_responses
from scalewright.irt.responses import Floats, ItemId, Responses, item_id
from scalewright.irt.tetrachorics import correlations
from scalewright.tasks.key import Key, KeyLike

MIN_ITEMS, MAX_ITEMS, MAX_FACTORS = 4, 500, 8
MIN_PAIR = 30  # low, since the shuffled answers are as noisy as the real ones
SHUFFLES = 20
SALIENT = 0.4  # a loading
ITEMS_PER_FACTOR = 3  # fewer are a dependent pair, or one odd item
CLEAR_SHARE = 0.8  # of a label's items, on one factor


class Unexplorable(InputError):
    """These answers do not allow a factor analysis."""


@dataclass(frozen=True)
class Factor:
    name: str  # a gold label, if it was rotated towards one
    items: list[ItemId]  # those that load most on it
    labels: dict[str, int]  # how many of them have each gold label
    congruence: float | None  # Tucker's, with its label's pattern of 1 and 0
    correlations: list[float]  # with each factor


@dataclass(frozen=True)
class Structure:
    eigenvalues: list[float]
    by_chance: list[float]  # the 95th percentile of each, with every item's answers shuffled
    factors: list[Factor]  # at most one for each eigenvalue that beats chance
    items: list[ItemId]
    pattern: list[list[float]]  # loadings, by item and factor
    split: Literal["label", "factor"] | None  # the proposal: a `by` for `build`

    @property
    def loadings(self) -> pd.DataFrame:
        names = [factor.name for factor in self.factors]
        return pd.DataFrame(self.pattern, pd.Index(self.items, name="item"), names)

    def by_factor(self) -> list[tuple[ItemId, list[float]]]:
        """Each item and its loadings, factor by factor, with the clearest first."""
        rows = dict(zip(self.items, self.pattern, strict=True))
        return [
            (item, rows[item])
            for at, factor in enumerate(self.factors)
            for item in sorted(factor.items, key=lambda item: -rows[item][at])
        ]

    @property
    def explanation(self) -> str:
        found = f"Parallel analysis finds {count(len(self.factors), 'factor')}"
        if self.split == "label":
            together = sum(max(f.labels.values(), default=0) for f in self.factors)
            if any(factor.congruence is None for factor in self.factors):
                return f"{found}, and each gold label's items keep to one of them."
            return (
                f"{found}, which match the gold labels: {together} of {len(self.items)} items "
                "load most on their own label's factor."
            )
        if self.split == "factor":
            sizes = ", ".join(str(len(factor.items)) for factor in self.factors)
            return f"{found}, with {sizes} items."
        return f"{found}{', but the first dominates' * (len(self.factors) > 1)}."


def explore(
    responses: ResponsesLike, key: KeyLike | None = None, *, min_ratio: float = 3.0
) -> Structure:
    """Count the factors by parallel analysis, and find which items belong to each.

    With as many factors as gold labels in `key`, the rotation is towards those labels. Otherwise
    it is quartimin. A split by factor is proposed only if the first eigenvalue is under
    `min_ratio` times the second.
    """
    key = None if key is None else Key.of(key)
    data = as_responses(responses, key)
    data = data.take_items(~data.constant)
    if not MIN_ITEMS <= data.n_items <= MAX_ITEMS:
        raise Unexplorable(
            f"Factor analysis takes {MIN_ITEMS} to {MAX_ITEMS} items with both right and wrong "
            f"answers, and there are {data.n_items:,}."
        )
    matrix = correlations(data, MIN_PAIR)
    if np.isnan(matrix).mean() > 0.1:
        raise Unexplorable(
            f"Factor analysis needs nine pairs of items in ten to share {MIN_PAIR} respondents."
        )
    values, by_chance = _eigenvalues(matrix), _eigenvalues_by_chance(data)
    n_factors = min(
        int(np.cumprod(values > by_chance).sum()), MAX_FACTORS, data.n_items // ITEMS_PER_FACTOR
    )
    items = [item_id(item) for item in data.items]
    if key:
        key.require(items)
    gold = np.array([key.gold[str(item)] if key else "" for item in items])
    labels = [label for label in key.labels if label in gold] if key else []

    for n in range(n_factors, -1, -1):
        pattern, factors = _factors(_extracted(_filled(matrix), n), items, gold, labels)
        strongest = pattern.max(axis=1, initial=SALIENT, keepdims=True)
        if n < 2 or ((pattern == strongest).sum(axis=0) >= ITEMS_PER_FACTOR).all():
            break
    split: Literal["label", "factor"] | None = None
    if _follow_labels(factors, gold, labels):
        split = "label"
    elif len(factors) > 1 and values[0] < min_ratio * values[1]:
        split = "factor"
    real, shuffled, loadings = (part.round(3).tolist() for part in (values, by_chance, pattern))
    return Structure(real, shuffled, factors, items, loadings, split)


def _factors(
    unrotated: Floats, items: list[ItemId], gold: np.ndarray, labels: list[str]
) -> tuple[Floats, list[Factor]]:
    n_factors = unrotated.shape[1]
    if not n_factors:
        return unrotated, []
    names, congruence = [f"factor {n + 1}" for n in range(n_factors)], [None] * n_factors
    pattern, between = rotated(unrotated, lambda x: x * (x**2 @ (1 - np.eye(n_factors))))
    order = np.argsort(-(pattern**2).sum(axis=0))
    pattern, between = pattern[:, order], between[order][:, order]
    if len(labels) == n_factors > 1:
        own = gold[:, None] == np.array(labels)
        start = np.linalg.pinv(np.linalg.lstsq(unrotated, own)[0]).T
        aimed = rotated(unrotated, lambda x: x * ~own, start)
        # A rotation can be aimed at any labels. It stands only if the items follow.
        if own[np.arange(len(own)), aimed[0].argmax(axis=1)].mean() >= CLEAR_SHARE:
            (pattern, between), names = aimed, labels
            lengths = np.linalg.norm(pattern, axis=0) * np.linalg.norm(own, axis=0)
            congruence = ((pattern * own).sum(axis=0) / lengths).round(3).tolist()
    home = pattern.argmax(axis=1)  # where an item runs against the rest, it would look mis-keyed
    return pattern, [
        Factor(
            name,
            [items[j] for j in np.flatnonzero(home == at)],
            dict(Counter(gold[home == at].tolist()).most_common()) if labels else {},
            congruence[at],
            between[at].round(3).tolist(),
        )
        for at, name in enumerate(names)
    ]


def _follow_labels(factors: list[Factor], gold: np.ndarray, labels: list[str]) -> bool:
    """Whether each label has a home among the factors, and not all the same one."""
    if len(factors) < 2 or len(labels) < 2:
        return False
    counts = np.array([[factor.labels.get(label, 0) for factor in factors] for label in labels])
    at_home = counts.max(axis=1).sum() >= CLEAR_SHARE * len(gold)
    return bool(at_home and len(set(counts.argmax(axis=1))) > 1)


def _filled(matrix: Floats) -> Floats:
    return np.where(np.isnan(matrix), np.nanmedian(matrix), matrix)


def _eigenvalues(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.eigvalsh(_filled(matrix))[::-1][:10], dtype=float)


def _eigenvalues_by_chance(data: Responses) -> Floats:
    # In large data these vary little, so a few shuffles will do.
    rng, work = np.random.default_rng(0), data.n_items**2 / 1e4 + data.right.size / 1e6
    shuffles = range(int(np.clip(SHUFFLES / work, 3, SHUFFLES)))
    draws = [_eigenvalues(correlations(_shuffled(data, rng), MIN_PAIR)) for _ in shuffles]
    return np.asarray(np.mean(draws, axis=0) + 1.645 * np.std(draws, axis=0, ddof=1))


def _shuffled(data: Responses, rng: np.random.Generator) -> Responses:
    """Each item's answers, dealt anew among those who gave them."""
    if data.seen is None:
        return replace(data, right=rng.permuted(data.right, axis=0))
    right = sparse.csc_array(data.seen + data.right)
    for answers in np.split(right.data, right.indptr[1:-1]):
        rng.shuffle(answers)
    right.data -= 1
    return replace(data, right=right if data.is_sparse else right.toarray())


def _extracted(matrix: Floats, n_factors: int) -> Floats:
    """Least-squares loadings, by putting their own communalities on the diagonal until settled."""
    reduced = matrix.copy()
    for _ in range(200):
        values, vectors = np.linalg.eigh(reduced)
        loadings = (vectors * np.sqrt(values.clip(1e-6)))[:, ::-1][:, :n_factors]
        communalities = (loadings**2).sum(axis=1).clip(max=1)
        if np.abs(communalities - reduced.diagonal()).max() < 1e-4:
            break
        np.fill_diagonal(reduced, communalities)
    return np.asarray(loadings)


def rotated(
    loadings: Floats, gradient: Callable[[Floats], Floats], start: Floats | None = None
) -> tuple[Floats, Floats]:
    """Rotate obliquely, and return the pattern and the correlations between factors.

    The criterion to minimise is Σ pattern · gradient(pattern), which suits any homogeneous one.
    """

    def at(axes: Floats) -> tuple[Floats, Floats, float]:
        axes = axes / np.linalg.norm(axes, axis=0)
        pattern = loadings @ np.linalg.pinv(axes).T
        return axes, pattern, float(np.vdot(pattern, gradient(pattern)))

    axes, pattern, value = at(np.eye(loadings.shape[1]) if start is None else start)
    step = 0.1
    for _ in range(2000):
        uphill = -(pattern.T @ gradient(pattern) @ np.linalg.pinv(axes)).T
        uphill -= axes * (axes * uphill).sum(axis=0)
        if np.linalg.norm(uphill) < 1e-5 or step < 1e-12:
            break
        trial = at(axes - step * uphill)
        if trial[2] < value:
            (axes, pattern, value), step = trial, step * 1.5
        else:
            step /= 3
    signs = np.where(pattern.sum(axis=0) < 0, -1, 1)
    return pattern * signs, (axes * signs).T @ (axes * signs)
