"""Both kinds of NMS, on every implementation of the CPU place."""

import json

import numpy as np
import pytest

import yolobox as yb
from accuracy import SHARED
from cpu import plain_nms
from yolobox.cpu.nms import finish
from yolobox.spec import Candidates
from yolobox.spec.frame import FrameSpec
from yolobox.spec.selection import Selection

pytestmark = [pytest.mark.usefixtures("implementation"), pytest.mark.filterwarnings("error")]


def assert_same_rows(got, want, gaussian=False):
    """Equal in every bit, but for the last of a Gaussian score, which is the C library's."""
    assert [part.dtype for part in got] == [np.float32, np.int32, np.int32]
    for ours, theirs in zip(got[1:], want[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(np.delete(got[0], 1, 1), np.delete(want[0], 1, 1))
    np.testing.assert_allclose(got[0][:, 1], want[0][:, 1], rtol=2.4e-7 if gaussian else 0)


def random_input(rng, count):
    """Boxes that often tie, touch or turn inside out, with a few that are not finite."""
    images, classes = rng.integers(1, 4, 2)
    low = rng.integers(0, 24, (images, count, 2)) / 4
    boxes = np.concatenate([low, low + rng.integers(-2, 24, low.shape) / 4], axis=2)
    scores = rng.integers(-2, 30, (images, classes, count)) / 30
    for values in (boxes, scores):
        odd = rng.random(values.shape) < rng.choice([0, 0.03])
        values[odd] = rng.choice([np.nan, np.inf, -np.inf, -0.0], odd.sum())
    return boxes.astype(np.float32), scores.astype(np.float32)


def random_options(rng, kind):
    choices = {
        "score_threshold": [-1, 0, 0.1, 0.5],
        "nms_top_k": [-1, -1, -1, 0, 1, 9, 10**12],
        "keep_top_k": [-1, -1, -1, 0, 1, 12, 10**12],
        "normalized": [True, False],
        "background_label": [-1, -1, 0, 1, 10**12],
    }
    if kind == "multiclass":
        choices["nms_threshold"] = [-0.1, 0, 0.25, 0.5, 0.7, 0.9, 1]
        choices["nms_eta"] = [1, 1, 0.9, 0.5, 0, -1, 2]
    else:
        choices["post_threshold"] = [-1, 0, 0.2]
        choices["use_gaussian"] = [True, False]
        choices["gaussian_sigma"] = [2, 0.5, 0, -1]
    return {name: values[rng.integers(len(values))] for name, values in choices.items()}


@pytest.mark.parametrize("path", sorted(SHARED.glob("oracle/nms_*.npz")), ids=lambda p: p.stem)
def test_paddles_results(path, implementation):
    with np.load(path) as f:
        options = json.loads(str(f["params"]))
        got = getattr(yb, f"{options.pop('kind')}_nms")(f["boxes"], f["scores"], **options)
        loose = implementation == "NumPy" and options.get("use_gaussian")
        assert_same_rows(got, (f["out"], f["counts"], f["index"]), loose)


@pytest.mark.parametrize("kind", ["multiclass", "matrix"])
def test_random_jobs_follow_the_plain_rules(kind):
    rng = np.random.default_rng(len(kind))
    for _ in range(150):
        boxes, scores = random_input(rng, rng.choice([1, 2, 5, 8, 9, 17, 36]))
        options = random_options(rng, kind)
        got = getattr(yb, f"{kind}_nms")(boxes, scores, **options)
        want = plain_nms.run(
            boxes,
            scores,
            Selection(kind, **{"nms_threshold": 0.3, "background_label": 0, **options}),
        )
        assert_same_rows(got, want, options.get("use_gaussian"))


def test_an_iou_above_one_decays_boxes_that_are_far_away():
    inside_out = [0.25, 0, 0, 0.25]  # no area, yet it overlaps: its IoU with the first is 1.5
    boxes = [[0, 0, 0.25, 0.25], inside_out, *([x, 9, x + 1, 10] for x in range(0, 99, 3))]
    scores = np.linspace(1, 0.5, len(boxes))
    options = {"background_label": -1, "normalized": False}
    assert yb.matrix_nms([boxes], [[scores]], 0, 0, -1, -1, **options)[2].tolist() == [0]


@pytest.mark.parametrize("kind", ["multiclass", "matrix"])
def test_the_order_and_storage_of_the_candidates_do_not_matter(kind):
    rng = np.random.default_rng(7)
    boxes, scores = random_input(rng, 200)
    image, class_id, row = np.indices(scores.shape).reshape(3, -1)
    ordered = Candidates(image, row, class_id, scores.ravel(), boxes[image, row])
    settings = Selection(kind, 0.1, 100, 40, nms_threshold=0.5, background_label=-1)
    spec, sizes = FrameSpec((), settings), np.ones((len(boxes), 2), np.int32)
    want = finish(ordered, sizes, spec)
    assert len(want[0].row)
    order = rng.permutation(len(row))
    shuffled = Candidates(*(column[order][::-1] for column in ordered))
    np.testing.assert_equal(finish(shuffled, sizes, spec), want)


def test_a_job_for_several_threads_equals_its_images_one_by_one():
    rng = np.random.default_rng(8)
    low = rng.uniform(0, 20, (8, 600, 2))
    boxes, scores = np.concatenate([low, low + 20], axis=2), rng.random((8, 5, 600))
    out, counts, _ = yb.multiclass_nms(boxes, scores, 0, -1, 25)
    alone = [yb.multiclass_nms(boxes[[n]], scores[[n]], 0, -1, 25)[0] for n in range(8)]
    np.testing.assert_array_equal(out, np.concatenate(alone))
    assert counts.tolist() == [len(rows) for rows in alone]


def test_a_long_job_with_no_limit_equals_one_whose_limit_is_never_reached():
    rng = np.random.default_rng(9)
    low = rng.uniform(0, 40, (1, 3000, 2))
    boxes, scores = np.concatenate([low, low + 20], axis=2), rng.integers(1, 99, (1, 3, 3000))
    options = {"nms_threshold": 0.6, "nms_eta": 0.99, "background_label": -1}
    want = yb.multiclass_nms(boxes, scores, 0, 2900, 1000, **options)
    assert 20 < len(want[0]) < 1000
    assert_same_rows(yb.multiclass_nms(boxes, scores, 0, 2900, -1, **options), want)


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 3, 0)])
def test_empty_input(shape):
    boxes, scores = np.ones((shape[0], shape[2], 4)), np.ones(shape)
    want = np.zeros((0, 6)), np.zeros(shape[0]), np.zeros(0)
    assert_same_rows(yb.multiclass_nms(boxes, scores, 0, -1, -1), want)
    assert_same_rows(yb.matrix_nms(boxes, scores, 0, 0, -1, -1), want)
