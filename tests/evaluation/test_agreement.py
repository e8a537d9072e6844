from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from scalewright import InputError
from scalewright.evaluation import Votes, count_votes


@pytest.mark.parametrize(("group", "published"), [(5, (0.60, 96.7, 82.2)), (4, (0.43, 95.6, 61.1))])
def test_the_papers_figures(nli, group, published):
    votes = count_votes(pd.read_csv(nli / f"irt_file_{group}.csv", index_col=0))
    shares = (round(100 * share, 1) for share in (votes.majority, votes.supermajority))
    assert (round(votes.fleiss_kappa, 2), *shares) == published


@pytest.mark.parametrize("seed", range(5))
def test_kappa_and_alpha_against_a_count_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(list("abc"), 12)
    table = pd.DataFrame(
        np.where(rng.random((6, 12)) < 0.6, truth, rng.choice(list("abc"), (6, 12)))
    )

    pooled = table.to_numpy().ravel()
    chance = np.mean(pooled[:, None] == pooled)
    observed = np.mean([a == b for item in table for a, b in permutations(table[item], 2)])
    assert count_votes(table).fleiss_kappa == pytest.approx((observed - chance) / (1 - chance))

    table = table.mask(rng.random(table.shape) < 0.5)
    units = [votes for item in table if len(votes := list(table[item].dropna())) > 1]
    pooled = [vote for unit in units for vote in unit]
    within = sum(a != b and 1 / (len(u) - 1) for u in units for a, b in permutations(u, 2))
    between = np.mean([a != b for a, b in permutations(pooled, 2)])
    long = table.stack().dropna().rename_axis(["respondent", "item"]).reset_index(name="label")
    for answers in (table, long):
        alpha = count_votes(answers).krippendorff_alpha
        assert alpha == pytest.approx(1 - within / len(pooled) / between)


def test_intervals_are_wilsons_and_decide_the_crowds_key():
    counts = pd.DataFrame(
        [(top, n - top) for n in (19, 20, 75) for top in range(n // 2 + 1, n + 1)]
    )
    votes = Votes(counts)
    keyed = votes.crowd_key().gold
    for item, row in votes.items.iterrows():
        interval = binomtest(counts.loc[item, 0], int(row["votes"])).proportion_ci(method="wilson")
        assert (row["low"], row["high"]) == pytest.approx(tuple(interval), abs=1e-6)
        assert (str(item) in keyed) == (row["votes"] >= 20 and interval.low > 0.5)


def test_agreement_is_undefined_without_pairs_or_variation():
    alone, alike = (count_votes(pd.DataFrame({"q": votes})) for votes in (["a"], ["a", "A "]))
    assert np.isnan([alone.fleiss_kappa, alone.majority, alike.krippendorff_alpha]).all()
    assert alike.majority == 1
    with pytest.raises(InputError, match="labels that people gave"):
        count_votes([[1, 0]])
