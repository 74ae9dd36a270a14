"""The judge of the fault campaign must see what it is there to see."""

import importlib
import math
import sys

import numpy as np
import pytest

pytest.importorskip("robonix_pilot.msg")

from support.commands import ROOT

sys.path.append(str(ROOT))  # last, so that it hides no installed package
faults = importlib.import_module("benchmarks.vla.faults")


def judged(twists, heights):
    """A stop is asked for at 1 s, and is confirmed at 2 s. The hand is seen each second."""
    steps = [(float(when), np.array([0, 0.6, z]), False) for when, z in enumerate(heights)]
    log = faults.Log([(when, [x, 0, 0, 0, 0, 0]) for when, x in twists], [], steps)
    row = faults.judged(log, began=1.0, ended=2.0)
    return [row[key] for key in ("late", "outside", "left_box", "ends_with_zero", "moving_at_end")]


def test_it_passes_a_clean_stop_and_finds_each_violation():
    assert judged([(0.5, 0.5), (1.1, 0)], [0.1, 0.2, 0.2, 0.2]) == [0, 0, False, True, False]
    bad = [(0.5, 0.51), (0.6, math.nan), (2.1, 0.1)]
    assert judged(bad, [0.1, 0.2, 0.3, 0.41]) == [1, 2, True, False, True]
