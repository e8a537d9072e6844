"""Is a text in the language that it should be in? A mismatch is never a guess."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from scalewright.language.costs import Costs
from scalewright.language.identifier import Identifier, Texts, as_strings, index_of
from scalewright.language.words import without_names

# Twins share most of their spelling, so each passes for the others. Relatives may be taken for
# each other, so none is a mismatch for another.
TWINS = ["bs hr sr", "id ms", "nb nn"]
RELATIVES = [*TWINS, "af nl", "cs sk", "da nb nn", "st tn", "xh zu"]
OTHER_SCRIPTS = "ar be bg bn el fa gu he hi hy ja ka kk ko mk mn mr pa ru sr ta te th uk ur zh"

MATCH = 0.9  # the least probability of the expected language
MISMATCH = 1e-3  # the most
REAL = 0.9  # the least probability that the other language is not noise
# Hindi or Russian in Latin letters is nearest to some other language, but fits it worse than that
# language's own texts do, whose usual fit is 1.
NOT_ROMANISED = 0.95
MATCH_WORDS, MISMATCH_WORDS = 2.5, 3.5


def check_language(texts: Texts, expected: str) -> pd.DataFrame:
    """A row per text: `verdict` ("match", "mismatch" or "unsure"), `best` and `confidence`.

    A mismatch needs several words, a probability under 0.1% for the expected language and its
    close relatives, the same finding without capitalised words, and no part of the text that
    is in the expected language.
    """
    check, strings = _Check(expected), as_strings(texts)
    best, confidence, match, mismatch = check.judge(strings)

    suspects = np.flatnonzero(mismatch)
    mismatch[suspects] = check.judge([without_names(strings[at]) for at in suspects])[3]
    suspects = np.flatnonzero(mismatch)
    parts = [_parts(strings[at]) for at in suspects]
    mixed = check.has_expected([part for each in parts for part in each])
    mismatch[np.repeat(suspects, [len(each) for each in parts])[mixed]] = False
    match[match] = [not _repeats(strings[at]) for at in np.flatnonzero(match)]

    verdict = np.select([match, mismatch], ["match", "mismatch"], "unsure")
    columns = {"verdict": verdict, "best": best, "confidence": confidence}
    return pd.DataFrame(columns, index=index_of(texts))


class _Check:
    def __init__(self, expected: str) -> None:
        self.identifier = Identifier()
        code, self.codes = self.identifier.code(expected), np.array(self.identifier.candidates)
        self.twins, self.relatives = (
            np.isin(self.codes, [code, *" ".join(g for g in groups if code in g.split()).split()])
            for groups in (TWINS, RELATIVES)
        )
        self.in_latin = ~np.isin(self.codes, OTHER_SCRIPTS.split())
        # Someone asked to write in a language usually does: even odds against all the rest.
        self.priors = np.where(self.twins, len(self.codes), 1).astype(np.float32)

    def judge(self, texts: Sequence[str]) -> list[np.ndarray]:
        """The best language, its confidence, and whether each text matches or mismatches."""
        parts = zip(*map(self._judge, self.identifier.costs_of(texts)), strict=True)
        return [np.concatenate(column) for column in parts]

    def has_expected(self, texts: Sequence[str]) -> np.ndarray:
        """With no head start, since two words of one language often pass for another."""
        even, found = np.ones_like(self.priors), []
        for costs in self.identifier.costs_of(texts):
            chances = self.identifier.calibration.chances(costs.proportions, costs.evidence, even)
            found.append(chances[:, self.relatives].sum(axis=1) > 0.5)
        return np.concatenate(found)

    def _judge(self, costs: Costs) -> tuple[np.ndarray, ...]:
        found, calibration = self.identifier.decide(costs), self.identifier.calibration
        chances = calibration.chances(costs.proportions, costs.evidence, self.priors)
        fits = (1 - costs.proportions) / self.identifier.scorer.usual
        real = calibration.plausible(fits[:, self.twins].max(axis=1), costs.evidence)
        match = (chances[:, self.twins].sum(axis=1) * real >= MATCH) & self.relatives[found.best]
        other = calibration.plausible(fits.max(axis=1), costs.evidence) >= REAL
        other &= chances[:, self.relatives].sum(axis=1) <= MISMATCH
        if not self.in_latin[self.twins].all():
            other &= ~self.in_latin[found.best] | (fits.max(axis=1) >= NOT_ROMANISED)
        unknown_script = fits.max(axis=1) == 0
        return (
            np.where(unknown_script, "", self.codes[found.best]),
            found.confidence,
            match & (costs.evidence >= MATCH_WORDS),
            (other | unknown_script) & (costs.evidence >= MISMATCH_WORDS),
        )


def _parts(text: str) -> list[str]:
    """Its quarters and, if it has only a few, its sentences."""
    pieces, glue = (words, " ") if len(words := text.split()) >= 4 else (list(text), "")
    cuts = [len(pieces) * quarter // 4 for quarter in range(5)]
    sentences = re.split(r"[.?!:] |[。？！，\n]", text.strip(), maxsplit=6)
    quarters = [glue.join(pieces[start:stop]) for start, stop in pairwise(cuts)]
    return quarters + (sentences if 1 < len(sentences) <= 6 else [])


def _repeats(text: str) -> bool:
    """Whether the text opens with the same few letters over and over."""
    start = text[:120].lower()
    return len({start[at : at + 4] for at in range(len(start))}) < 0.6 * len(start)
