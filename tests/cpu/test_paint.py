"""The native pass that follows a resize gives the model's bytes, with and without vectors."""

import dataclasses
import platform

import numpy as np
import pytest

from benches import resize_jobs as jobs
from yolobox.cpu import native
from yolobox.cpu.resize import painter
from yolobox.golden import resize as golden
from yolobox.spec.resize import Bars, Scaling

pytestmark = pytest.mark.skipif(native.active is None, reason="the extension is not built")

IMAGENET = (123.675, 116.28, 103.53), (1 / 58.395, 1 / 57.12, 1 / 57.375)


def scaled(spec, mean, scale, step):
    scaling = Scaling(tuple(mean), tuple(scale), step)
    lookup = None if step is None else scaling.table().tobytes()
    return dataclasses.replace(spec, lookup=lookup, scaling=scaling)


def assert_paints(rng, spec):
    """Both arrays are of their exact size, so that the sanitizers see any access beyond them."""
    pixels = rng.integers(0, 256, spec.bare().out_shape, np.uint8)
    out, expected = (np.full(spec.out_nbytes, fill, np.uint8) for fill in (1, 2))
    painter(spec)(pixels, out)
    golden.paint(pixels, expected, spec)
    assert np.array_equal(out, expected), spec


def test_any_table():
    rng = np.random.default_rng(1)
    for _ in range(100):
        assert_paints(rng, jobs.random_letterbox(rng, 60))


@pytest.mark.parametrize("step", [None, 2**-6, 0.0173, 1e-30])
def test_any_formula(step):
    rng = np.random.default_rng(2)
    for _ in range(100):
        spec = jobs.random_letterbox(rng, 60)
        mean, scale = rng.uniform(-1, 1, (2, spec.out_shape[2])) * [[255], [0.03]]
        assert_paints(rng, scaled(spec, mean, scale, step))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has the vector code")
@pytest.mark.parametrize("step", [None, 2**-7, 2**-6])
@pytest.mark.parametrize("formula", [IMAGENET, ((0,) * 3, (1 / 255,) * 3)])
def test_the_usual_formulas_run_in_vectors(formula, step):
    if native.active.name == "SSE2":
        pytest.skip("this processor has no AVX2")
    assert painter(scaled(jobs.spec_of((9, 9), (64, 9)), *formula, step)).vectorised


def test_arrays_of_the_wrong_size_are_refused():
    spec = jobs.spec_of((9, 9), (4, 2), bars=Bars(top=1))
    pixels, out = np.zeros((2, 4, 3), np.uint8), np.zeros((3, 4, 3), np.uint8)
    with pytest.raises(ValueError, match="does not fit"):
        painter(spec)(pixels, out[1:])
    with pytest.raises(ValueError, match="wrong size"):
        painter(spec)(pixels[1:], out)
