import random
from collections import Counter

import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from scalewright import InputError
from scalewright.tasks.sampling import block, blocks_per_pass, stratified_sample

POOL = {f"i{n}": {"gold": "abc"[n % 3], "half": "xy"[n % 2]} for n in range(60)}


@pytest.mark.parametrize("seed", range(60))
def test_k_passes_give_k_answers_in_one_connected_design(seed):
    rng = random.Random(seed)
    n, size, k = rng.randint(2, 60), rng.randint(3, 20), rng.randint(2, 5)
    blocks = [block(range(n), size, number, seed) for number in range(k * blocks_per_pass(n, size))]
    assert Counter(item for each in blocks for item in each) == dict.fromkeys(range(n), k)
    assert all(len(set(each)) == len(each) <= size for each in blocks)
    assert max(map(len, blocks)) - min(map(len, blocks)) <= 1
    links = [(each[0], item) for each in blocks for item in each]
    graph = coo_array(([1] * len(links), tuple(zip(*links, strict=True))), shape=(n, n))
    assert connected_components(graph, directed=False)[0] == 1


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    strata = {"gold": ["a", "b"], "half": []}
    drawn = stratified_sample(POOL, strata, 4, seed=7)
    assert drawn == stratified_sample(dict(reversed(POOL.items())), strata, 4, seed=7)
    groups = Counter(tuple(POOL[item].values()) for item in drawn)
    assert groups == {(gold, half): 4 for gold in "ab" for half in "xy"}


def test_every_item_is_as_likely_to_be_drawn():
    draws = Counter(
        i for seed in range(400) for i in stratified_sample(POOL, {"gold": []}, 5, seed)
    )
    assert 100 - 35 < min(draws.values()) < max(draws.values()) < 100 + 35  # 4 sd


def test_a_group_that_is_too_small_is_named():
    with pytest.raises(InputError, match="only 10 items with 'a', 'x'"):
        stratified_sample(POOL, {"gold": [], "half": []}, 11, 0)
