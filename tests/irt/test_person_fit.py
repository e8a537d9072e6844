import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import scalewright
from tests.support import crowd


def test_lz_is_mirts(nli):
    answers = pd.read_csv(nli / "irt_file_5_coded.csv", index_col=0).iloc[:, :30]
    # R mirt's personfit(method = "EAP")$Zh, after a 2PL fit of the same 30 columns.
    expected = [0.6402, 0.6318, -0.7901, -1.0765, 0.3043]
    assert_allclose(scalewright.fit(answers).person_fit(answers[:5]), expected, atol=1e-3)


def test_lz_spares_sound_people_and_ignores_missing_answers():
    answers, _, difficulty = crowd(2000, 60)
    fit = scalewright.fit(answers)
    answers[np.random.default_rng(0).random(answers.shape) < 0.3] = np.nan
    answers[0], answers[1] = np.nan, difficulty > 0
    lz = fit.person_fit(answers)
    assert np.isnan(lz[0])
    assert lz[1] < -5 < lz[2:].min()
    assert abs(lz[2:].mean()) < 0.25
    assert 0.75 < lz[2:].std() < 1.05
