import math
from itertools import combinations_with_replacement

import numpy as np
import pytest
import torch

from scalewright.baselines.encoders import Pretrained
from scalewright.baselines.heads import Chooser, Pointer, rotated
from scalewright.baselines.recipes import RECIPES, assigned, marked
from scalewright.baselines.settings import settings_for
from scalewright.baselines.tokens import PAD, Case
from scalewright.baselines.training import steps
from scalewright.formats.clue import Example


@pytest.fixture(scope="module")
def model(encoder):
    return Pretrained(encoder, 512, weights=True).eval()


@pytest.fixture
def cases(model):
    def make(task, length, gold=None, span=None, **content):
        model.tokens.length = length
        return RECIPES[task].cases(model.tokens, Example("", "0", content, gold, span=span))

    return make


@pytest.fixture
def spelled(model):
    def spell(row):
        return "".join(model.tokenizer.convert_ids_to_tokens(row[row != PAD].tolist()))

    return spell


def test_rows_are_laid_out_as_in_the_original(cases, spelled):
    (pair,) = cases("ocnli", 10, "neutral", premise="一二三四五六七八九十", hypothesis="甲乙A")
    assert (spelled(pair.rows[0]), pair.target) == ("[CLS]一二三四[SEP]甲乙a[SEP]", 1)
    (paper,) = cases("csl", 16, abstract="摘要", keywords=["甲", "乙"])
    assert spelled(paper.rows[0]) == "[CLS]甲；乙[SEP]摘要[SEP]"
    (choice,) = cases("c3", 16, "1", passage="男\n女", question="谁", options=["甲", "乙丙"])
    assert spelled(choice.rows[1]) == "[CLS]男||女[SEP]谁[SEP]乙丙[SEP]"
    (text,) = cases("tnews", 16, text="[SEP]")
    assert spelled(text.rows[0]) == "[CLS][s##e##p][SEP]"


def test_wsc_marks_the_given_places_in_either_order():
    assert marked("他说张三他到了", [[2, 4], [4, 5]]) == ["他说_张三_[他]到了"]
    assert marked("他张三说", [[1, 3], [0, 1]]) == ["[他]_张三_说"]


def test_a_chid_window_is_centred_on_its_blank_and_masks_the_others(cases, spelled):
    passage = "一二三四五六七八九十#idiom1#甲#idiom2#乙"
    first, second = cases(
        "chid", 16, [1, 0], passages=[passage], candidates=["丑寅卯辰", "东西南北"]
    )
    assert spelled(first.rows[1]) == "[CLS]东西南北[SEP]七八九十[unused1]甲[MASK][MASK][MASK][SEP]"
    assert spelled(second.rows[0]) == f"[CLS]丑寅卯辰[SEP]九十{'[MASK]' * 4}甲[unused1]乙[SEP]"
    assert (first.target, second.target) == (1, 0)


def test_assignment_fixes_a_chid_line_that_argmax_gets_wrong():
    gold, chances = [0, 1], np.array([[0.8, 0.1, 0.1], [0.5, 0.4, 0.1]])
    assert chances.argmax(axis=1).tolist() == [0, 0]
    found = assigned(None, list(np.log(chances)))
    assert (found.answer, found.confidence) == (gold, pytest.approx(0.8 * 0.4))


def test_windows_advance_128_tokens_and_point_to_cls_without_the_whole_answer(cases):
    passage = "".join(map(chr, range(0x4E00, 0x4E00 + 800)))
    windows = cases("cmrc2018", 512, span=(500, 510), passage=passage, question="谁说")
    assert [window.offsets[0, 0] for window in windows] == [0, 128, 256, 384]
    assert windows[-1].offsets[-1, 1] == 800
    assert [w.target for w in windows] == [[(0, 0, 0)], *([(0, n, n + 9)] for n in (376, 248, 120))]


@pytest.mark.parametrize("seed", range(5))
def test_pointing_at_the_targets_gives_back_the_characters(seed, cases):
    rng = np.random.default_rng(seed)
    words = rng.choice(["甲", "乙 ", "丙😀丁", " Ab3 ", "。"], 60).tolist()
    edges = np.cumsum([0, *map(len, words)]).tolist()
    gold = [[edges[n], edges[n] + 1, "name"] for n, word in enumerate(words) if word[0] in "甲丙"]
    gold += [[edges[n] + 1, edges[n] + 4, "game"] for n, word in enumerate(words) if "A" in word]
    windows = cases("cluener", 24, gold, text="".join(words))
    scores = -torch.ones(len(windows), 10, 24, 24)
    for at, window in enumerate(windows):
        for span in window.target:
            scores[at, *span] = 1
    read = Pointer(4, 10).read(scores, windows)
    assert RECIPES["cluener"].answer(None, read).answer == sorted(gold)


def test_rotation_turns_adjacent_coordinates():
    turned = rotated(torch.tensor([1.0, 0, 0, 2]).expand(4, 4))[3]
    expected = [math.cos(3), math.sin(3), -2 * math.sin(0.03), 2 * math.cos(0.03)]
    assert turned.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("one_span", [False, True])
def test_the_pointers_loss_is_the_formulas(one_span):
    head, case = Pointer(4, 1, one_span=one_span), Case(None, [(0, 2, 3)], 2, np.zeros((3, 2)))
    scores = head(torch.linspace(-2, 2, 28).view(1, 7, 4), [case])
    spans = [(0, 0)] * one_span + list(combinations_with_replacement([2, 3, 4], 2))
    assert list(map(tuple, scores[0, 0].isfinite().nonzero().tolist())) == spans
    gold = scores[0, 0, 2, 3].item()
    others = sum(math.exp(scores[0, 0, *span].item()) for span in spans if span != (2, 3))
    if one_span:
        expected = math.log(others + math.exp(gold)) - gold
    else:
        expected = math.log1p(math.exp(-gold)) + math.log1p(others)
    assert head.loss(scores, [case]).item() == pytest.approx(expected, rel=1e-5)


def test_a_question_with_fewer_options_has_fewer_chances():
    head, questions = Chooser(4), [Case(np.zeros((n, 1)), 0) for n in (2, 4)]
    with torch.no_grad():
        read = head.read(head(torch.zeros(6, 1, 4), questions), questions)
    assert [np.exp(row).round(3).tolist() for row in read] == [[0.5] * 2, [0.25] * 4]


def test_padding_does_not_change_a_rows_states(model):
    alone, beside = torch.tensor([[3, 200, 4]]), torch.tensor([[3, 200, 4, PAD, PAD]])
    torch.testing.assert_close(model(alone), model(beside)[:, :3])


def test_an_epoch_holds_each_case_once_in_batches_of_like_length():
    lengths = np.random.default_rng(0).integers(5, 100, 1000)
    cases = [Case(np.zeros((1, length)), at) for at, length in enumerate(lengths)]
    settings = settings_for("tnews", batch_size=8, accumulate=3)
    first, second = (
        [
            [case.target for case in batch]
            for step in steps(cases, settings, epoch)
            for batch in step
        ]
        for epoch in (0, 1)
    )
    assert sorted(at for batch in first for at in batch) == list(range(1000))
    assert sum(lengths[batch].max() * len(batch) for batch in first) < 1.05 * lengths.sum()
    assert first != second
