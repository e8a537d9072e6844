"""Whether one person's answers look like anyone's of that ability."""

import numpy as np
from scipy.special import expit

from scalewright.irt.likelihood import abilities
from scalewright.irt.responses import Floats, Responses


def lz(responses: Responses, parameters: Floats) -> Floats:
    """Standardise each respondent's log-likelihood at their own ability (EAP).

    lz = Σ (x − P)·w / √(Σ P(1 − P)·w²) over the items answered, with w = log(P / (1 − P)).
    It is far below 0 for someone who misses easy items and passes hard ones, and NaN for
    someone with no answers.

    References
    ----------
    Drasgow, Levine and Williams (1985). Appropriateness measurement with polychotomous item
    response models and standardized indices. British Journal of Mathematical and Statistical
    Psychology, 38, 67-86.
    """
    theta, _ = abilities(responses, parameters)
    rows, columns, correct = responses.cells()
    slope, intercept, floor = parameters[columns].T
    chance = np.clip(floor + (1 - floor) * expit(slope * theta[rows] + intercept), 1e-9, 1 - 1e-9)
    weight = np.log(chance / (1 - chance))
    excess, variance = (
        np.bincount(rows, terms, responses.n_respondents)
        for terms in ((correct - chance) * weight, chance * (1 - chance) * weight**2)
    )
    return np.asarray(excess / np.sqrt(np.where(variance > 0, variance, np.nan)))
