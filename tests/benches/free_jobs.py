"""Seeded jobs of anchor-free tensors, with the output that the bit-true model gives."""

import numpy as np

from benches.yolo_box_jobs import make_job
from yolobox.hw import free, free_settings
from yolobox.spec.codings import Distances
from yolobox.spec.frame import FrameSpec
from yolobox.spec.levels import Level, Part, TensorSpec
from yolobox.spec.selection import Selection

FORMS = ("box first", "class first", "split")


def random_frame(rng, levels=1, **fixed):
    """A frame's spec and tensors. Classes are drawn from few values, so that many tie."""

    def pick(name, *choices):
        return fixed.get(name, choices[rng.integers(len(choices))])

    classes, bins = (
        pick("classes", 1, 2, 3, 7, 12, 16, 20, 33, 80),
        pick("bins", 1, 2, 3, 8, 16, 17),
    )
    threshold, share = pick("threshold", 0.25, 0.5, 0.01), pick("share", 0, 0.02, 0.2, 1)
    specs, tensors, made = [], [], []

    def tensor(rows, cols, channels):
        dtype = np.dtype(pick("dtype", "i1", "u1"))
        low = np.iinfo(dtype).min
        scale = float(np.float32(pick("scale", 0.0625, 0.25, 1, 0.013, 0.19)))
        specs.append(
            TensorSpec(
                (1, rows, cols, channels), True, dtype, scale, low + pick("zero", 128, 60, 220)
            )
        )
        tensors.append(rng.integers(low, low + 256, specs[-1].shape).astype(dtype))
        return len(specs) - 1

    for _ in range(levels):
        rows, cols = pick("rows", 1, 2, 5), pick("cols", 1, 3, 8, 13)
        form, gaps = pick("form", *FORMS), [pick("gap", 0, 0, 0, 1, 5, 32) for _ in range(3)]
        if form == "split":
            scores = Part(tensor(rows, cols, gaps[0] + classes), gaps[0], classes)
            box = Part(tensor(rows, cols, gaps[1] + 4 * bins + gaps[2]), gaps[1], 4 * bins)
        else:
            index = tensor(rows, cols, sum(gaps) + classes + 4 * bins)
            first = form == "class first"
            scores = Part(index, gaps[0] + (0 if first else 4 * bins + gaps[1]), classes)
            box = Part(index, gaps[0] + (classes + gaps[1] if first else 0), 4 * bins)
        own, x = specs[scores.tensor], tensors[scores.tensor][..., scores.channels]
        edge = own.zero_point + np.log(threshold / (1 - threshold)) / own.input_scale
        passes = rng.random((1, rows, cols, 1)) < share
        passes = passes & (rng.random(x.shape) < pick("crowd", 0.1, 0.5, 1))
        steps = np.where(
            passes, rng.choice([1, 1, 2, 9, 200], x.shape), -rng.integers(0, 3, x.shape)
        )
        x[...] = (np.floor(edge) + steps).clip(np.iinfo(own.dtype).min, np.iinfo(own.dtype).max)
        stride = pick("stride", 8, 12, 64)
        coding = Distances(bins, pick("offset", 0.5, 0), pick("clip", None, (cols * stride, 40)))
        made.append(Level(coding, rows, cols, stride, box, scores))
    selection = Selection(
        score_threshold=threshold, rules="ultralytics", multi_label=pick("multi_label", True, False)
    )
    spec = FrameSpec((), selection, (640, 640), False, True, tuple(made), tuple(specs), classes)
    assert free_settings.obstacle(spec) is None
    return spec, tensors


def job_of(rng, bus_bytes, levels=1, **fixed):
    spec, tensors = random_frame(rng, levels, **fixed)
    sizes = np.array([[640, 640]])
    return make_job(rng, free_settings.slots(spec), tensors, bus_bytes, 0, sizes)


def random_jobs(rng, bus_bytes, rounds, **fixed):
    """In each round, a job of each form. Some have further levels."""
    for _ in range(rounds):
        for form in FORMS:
            yield job_of(rng, bus_bytes, int(rng.choice([1, 1, 3])), form=form, **fixed)


def limit_jobs(rng, bus_bytes):
    """Jobs that take each counter and buffer to its end."""
    plain = {"gap": 0, "crowd": 1, "threshold": 0.5, "zero": 128, "stride": 8}
    waiting = {**plain, "form": "split", "share": 1, "classes": 1, "bins": 1, "rows": 1}
    for cols in (free.WAITING_HITS, free.WAITING_HITS + 1):
        yield job_of(rng, bus_bytes, cols=cols, **waiting)
    many = {**plain, "form": "class first", "classes": 4096, "rows": 1, "cols": 2, "share": 1}
    for multi_label in (False, True):
        yield job_of(rng, bus_bytes, multi_label=multi_label, **many)
    yield job_of(rng, bus_bytes, **{**waiting, "rows": 16, "cols": 4096, "share": 0.001})
    yield job_of(rng, bus_bytes, 8, form="split")
