"""Three ways to score an encoder's states: as a label, as a choice among rows, and as spans."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils.rnn import pad_sequence

from scalewright.baselines.tokens import Case

POINTER_WIDTH = 64


class Head(nn.Module):
    """`forward(states, cases)` gives scores. Unless overridden, they compete in one softmax."""

    def loss(self, scores: Tensor, cases: Sequence[Case]) -> Tensor:
        return cross_entropy(scores, torch.tensor([c.target for c in cases], device=scores.device))

    def read(self, scores: Tensor, cases: Sequence[Case]) -> list[Any]:
        """Each case's log probabilities."""
        return [row[row != -torch.inf].numpy() for row in scores.log_softmax(1).cpu()]


class Classifier(Head):
    """A score for each label, from [CLS]."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, labels)

    def forward(self, states: Tensor, cases: Sequence[Case]) -> Any:
        return self.linear(states[:, 0])


class Chooser(Head):
    """A score for each of a case's rows, from its [CLS]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 1)

    def forward(self, states: Tensor, cases: Sequence[Case]) -> Tensor:
        scores = self.linear(states[:, 0])[:, 0].split([len(case.rows) for case in cases])
        return pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)


class Span(NamedTuple):
    score: float
    chance: float
    kind: int
    start: int  # in characters
    end: int


class Pointer(Head):
    """GlobalPointer: tokens i to j score (Rᵢqᵢ)·(Rⱼkⱼ)/√d, for each type of span.

    With `one_span`, a window's spans compete in one softmax, and [CLS] stands for none of
    them. Otherwise every span above zero is found, and the loss over gold spans P and other
    spans N is log(1 + Σ_P e^(−s)) + log(1 + Σ_N e^s).

    References
    ----------
    Su et al. (2022). Global Pointer: novel efficient span-based approach for named entity
    recognition. arXiv:2208.03054.
    """

    def __init__(self, width: int, types: int, *, one_span: bool = False) -> None:
        super().__init__()
        self.types, self.one_span = types, one_span
        self.linear = nn.Linear(width, 2 * types * POINTER_WIDTH, bias=False)

    def forward(self, states: Tensor, cases: Sequence[Case]) -> Tensor:
        """Scores of shape (cases, types, tokens, tokens)."""
        both = self.linear(states).unflatten(2, (2, self.types, POINTER_WIDTH))
        queries, keys = rotated(both.permute(2, 0, 3, 1, 4))
        scores: Tensor = queries @ keys.mT / POINTER_WIDTH**0.5

        in_text = torch.zeros(states.shape[:2], dtype=torch.bool)
        for row, case in zip(in_text, cases, strict=True):
            row[case.start : case.start + len(case.offsets)] = True
        in_text = in_text.to(states.device)
        allowed = (in_text[:, :, None] & in_text[:, None]).triu()
        allowed[:, 0, 0] = self.one_span
        return scores.masked_fill(~allowed[:, None], -torch.inf)

    def loss(self, scores: Tensor, cases: Sequence[Case]) -> Tensor:
        gold = torch.zeros_like(scores, dtype=torch.bool)
        spans = [(at, *span) for at, case in enumerate(cases) for span in case.target]
        gold[tuple(torch.tensor(spans, dtype=torch.long).view(-1, 4).T)] = True
        if self.one_span:
            return (scores.flatten(1).logsumexp(1) - scores[gold]).mean()
        missed = torch.where(gold, -scores, -torch.inf)
        spurious = torch.where(gold, -torch.inf, scores)
        return (_log_one_plus_sum_exp(missed) + _log_one_plus_sum_exp(spurious)).mean()

    def read(self, scores: Tensor, cases: Sequence[Case]) -> list[Any]:
        """Each case's spans."""
        found = []
        for grid, case in zip(scores.cpu(), cases, strict=True):
            text = slice(case.start, case.start + len(case.offsets))
            inner = grid[:, text, text]
            if self.one_span and inner.numel():
                kept, chances = inner == inner.max(), (inner - grid.flatten().logsumexp(0)).exp()
            else:
                kept, chances = inner > 0, inner.sigmoid()
            kinds, first, last = kept.nonzero().T.numpy()
            starts, ends = case.offsets[first, 0], case.offsets[last, 1]
            columns = inner[kept], chances[kept], kinds, starts, ends
            found.append(list(map(Span, *(column.tolist() for column in columns), strict=True)))
        return found


def rotated(vectors: Tensor) -> Tensor:
    """Turn coordinates 2m and 2m + 1 of the vector at position p by p · 10000^(−2m/d)."""
    *_, length, width = vectors.shape
    speeds = 10_000 ** (-torch.arange(0, width, 2, device=vectors.device) / width)
    angles = torch.arange(length, device=vectors.device)[:, None] * speeds
    x, y, cos, sin = vectors[..., 0::2], vectors[..., 1::2], angles.cos(), angles.sin()
    return torch.stack([x * cos - y * sin, y * cos + x * sin], dim=-1).flatten(-2)


def _log_one_plus_sum_exp(scores: Tensor) -> Tensor:
    return pad(scores.flatten(2), (0, 1)).logsumexp(2)
