"""The reasons for which a whole set of items makes no scale."""

import numpy as np
from scipy.special import chdtrc, xlogy

from scalewright.errors import count
from scalewright.irt.dimensionality import Dimensionality
from scalewright.irt.estimation import Estimate
from scalewright.irt.outlook import Outlook, what_is_needed
from scalewright.irt.policy import Policy
from scalewright.irt.records import Verdict
from scalewright.irt.responses import Responses

# In log-likelihood over unrelated items. Fitting pure noise gains about 1.
MIN_GAIN_PER_ITEM = 2.0


class Refusal(Exception):
    def __init__(self, verdict: Verdict, explanation: str) -> None:
        self.verdict, self.explanation = verdict, explanation


def too_little_data(found: Outlook, enough: int, policy: Policy) -> Refusal:
    """`enough` counts the items that do have the answers needed."""
    needed = policy.needed_answers
    why = (
        f"A scale needs {policy.min_items} items with {needed:,} answers each "
        f"({policy.settled_from:,} are better). There are {enough}, from "
        f"{count(found.respondents, 'respondent')}. "
        f"{what_is_needed(found, needed, policy.min_items)}"
    )
    # Hundreds of items that everyone answered, yet few respondents: that is a leaderboard.
    if not policy.benchmark and found.items > 200 and found.answers_per_item == found.respondents:
        why += f" If the respondents are models, the benchmark policy takes {policy.min_models}."
    return Refusal(Verdict.TOO_LITTLE_DATA, why)


def require_items(left: int, policy: Policy) -> None:
    if left < policy.min_items:
        why = f"A scale needs {policy.min_items} sound items, and at most {left} are left."
        raise Refusal(Verdict.TOO_FEW_ITEMS, why)


def require_different_models(responses: Responses, policy: Policy) -> None:
    if policy.benchmark and (n := responses.n_distinct) < policy.min_models / 2:
        why = f"Only {n} models differ in their answers, and a scale needs {policy.min_models}."
        raise Refusal(Verdict.TOO_LITTLE_DATA, why)


def require_an_ability(fit: Estimate, policy: Policy) -> None:
    """Pruning noise would end with a few items that go together by chance."""
    # A few dozen models gain little on any one item, but their totals still tell them apart.
    if not (_beats_noise(fit) or (policy.benchmark and _totals_differ(fit.responses))):
        raise Refusal(
            Verdict.TOO_FEW_ITEMS,
            "The items show no ability in common: their answers go together little more than "
            "chance would have them.",
        )


def _beats_noise(fit: Estimate) -> bool:
    right, answers = fit.responses.right_per_item, fit.responses.answers_per_item
    unrelated = xlogy(right, right / answers) + xlogy(answers - right, 1 - right / answers)
    return bool(fit.log_likelihood - unrelated.sum() >= MIN_GAIN_PER_ITEM * fit.responses.n_items)


def _totals_differ(responses: Responses) -> bool:
    """By more than they would on unrelated items, at p < 0.0001."""
    share = responses.right_per_item / responses.answers_per_item
    surplus = responses.right_per_respondent - responses.sum_over_answered(share)
    statistic = np.sum(surplus**2 / responses.sum_over_answered(share * (1 - share)))
    return bool(chdtrc(responses.n_respondents, statistic) < 1e-4)


def require_one_factor(result: Dimensionality, subject: str) -> None:
    if result.multidimensional:
        raise Refusal(
            Verdict.MULTIDIMENSIONAL,
            f"{subject} measure more than one ability: two factors beat one by "
            f"{result.bic_one - result.bic_two:,.0f} on BIC, and the first eigenvalue is only "
            f"{result.ratio:.1f} times the second.",
        )
