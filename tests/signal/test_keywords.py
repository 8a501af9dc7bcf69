"""The keyword spotter of models/keywords, from samples to label."""

import pytest

from tests.support import ROOT, read_tensor, shared
from tests.targets.machines import figures, on_target

KEYWORDS = ROOT / "models/keywords"


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_it_hears_yes(target):
    assert read_tensor(KEYWORDS / "test_data_set_0/output_1.pb").tolist() == [0]
    on_target("verify", KEYWORDS, target)


def test_a_mel_classifier_fits_a_small_cortex_m4():
    measured = figures(on_target("verify", shared("cases/mel_classifier_stft400"), "cortex-m4"))
    assert measured["RAM bytes"] - 16000 * 4 < 128_000
