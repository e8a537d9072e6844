"""What people in each band of ability answered, to set beside what the model expects."""

import numpy as np
from scipy import sparse

from scalewright.irt.curves import Curves
from scalewright.irt.estimation import Estimate
from scalewright.irt.likelihood import batches, grid_for
from scalewright.irt.responses import Responses
from scalewright.tasks.answers import Answers

EDGES = np.arange(-2.45, 2.5, 0.7)
MIN_RESPONDENTS = 5


class Bands:
    """People are spread over the bands by their posteriors under `fit`.

    Point estimates shrink towards the mean, and would make every item look steeper than its
    curve. `responses` may hold more items than were fitted.
    """

    def __init__(self, responses: Responses, fit: Estimate) -> None:
        grid = grid_for(fit.responses, fit.point.curves, 150)  # many nodes to a band
        curves, theta = Curves(fit.parameters, grid), grid.refine(grid.theta)
        member = np.eye(len(EDGES) + 1)[np.digitize(theta, EDGES)]
        both = np.hstack([member, member * theta[:, None]])
        kept = responses.take_items(responses.items.get_indexer(fit.responses.items))
        weights = np.vstack([batch.posterior().T @ both for batch in batches(kept, curves)])
        if responses.seen is None:
            totals = np.tile(weights.sum(axis=0), (responses.n_items, 1))
        else:
            totals = responses.seen.T @ weights
        self.responses, self.weights = responses, np.hsplit(weights, 2)[0]
        self.sizes, self.ability_sums = np.hsplit(totals, 2)  # (n_items, n_bands)
        self.shown = self.sizes >= MIN_RESPONDENTS

    def observed(self) -> list[list[tuple[float, float, float]]]:
        """For each item, every band's mean ability, share right and size."""
        table = np.stack([self.responses.right.T @ self.weights, self.sizes, self.ability_sums], 2)
        return [
            [
                (round(theta / n, 3), round(right / n, 4), round(n, 1))
                for right, n, theta in bands[shown].tolist()
            ]
            for bands, shown in zip(table, self.shown, strict=True)
        ]

    def options(self, answers: Answers | None) -> list[dict[str, list[float]]]:
        """For each item and each label that anyone gave it, the share of every band who did."""
        found: list[dict[str, list[float]]] = [{} for _ in self.sizes]
        if answers is None or answers.labels is None:
            return found
        items = self.responses.items.get_indexer(answers.items)[answers.columns]
        own, n_labels = items >= 0, len(answers.labels)
        cells = items[own] * n_labels + answers.values[own], answers.rows[own]
        shape = len(found) * n_labels, len(self.weights)
        chose = sparse.coo_array((np.ones(own.sum()), cells), shape=shape) @ self.weights
        for option in np.flatnonzero(chose.any(axis=1)).tolist():
            item, label = divmod(option, n_labels)
            shares = chose[option, self.shown[item]] / self.sizes[item, self.shown[item]]
            found[item][answers.labels[label]] = shares.round(4).tolist()
        return found
