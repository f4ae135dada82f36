"""Seeded yolo_box jobs with best classes, and with any bytes in the window `class_cutoffs`."""

import dataclasses

import numpy as np

from benches import free_jobs
from benches.yolo_box_jobs import make_job
from cases import KINDS, f32, random_spec
from yolobox.hw import free_settings
from yolobox.hw.free import FreeSettings
from yolobox.hw.settings import head_settings
from yolobox.hw.yolo_box import CLOSED, CUTOFF_BYTES, CUTOFF_ROW_BYTES, PLANE_CELLS
from yolobox.spec import Layout

# Neighbours, both zeros and both NaNs, and logits whose keys saturate.
FLOATS = np.float32(
    [1, 1 + 2**-23, -1, -1 - 2**-23, 0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 20]
)
KEYS = np.uint8([0, 0, 0, 119, 120, 128, 129, 136, 137, CLOSED - 1, CLOSED])


def tied_tensor(rng, spec):
    """A tensor with a few values, so that a cell's classes often tie, and meet their cut-offs."""
    floats = spec.input_scale is None
    values = FLOATS if floats else (KEYS ^ 128).view(np.int8)
    x = rng.choice(rng.choice(values, rng.integers(2, 9)), spec.shape)
    fields, iou = spec.split(x)
    for leading in (fields[:, :, :5], *([] if iou is None else [iou])):
        leading[...] = rng.normal(1, 2, leading.shape) * (1 if floats else 8)
    return x


def anchored_job(rng, spec, bus_bytes, best_class, filters):
    head = head_settings(spec, f32(rng.choice([0, 0.01, 0.25])), None, best_class)
    step = CUTOFF_ROW_BYTES if spec.layout is Layout.NCHW else spec.dtype.itemsize
    keys = rng.choice(KEYS, spec.class_num).repeat(step).tobytes() if filters else b""
    cutoffs = keys + rng.bytes(-len(keys) % CUTOFF_ROW_BYTES)
    return make_job(rng, [head], [tied_tensor(rng, spec)], bus_bytes, cutoffs=cutoffs)


def anchored_jobs(rng, bus_bytes, rounds, kinds=KINDS, **fixed):
    """In each round and input kind: cut-offs, best classes, and both."""
    for _ in range(rounds):
        for layout, int8 in kinds:
            for best_class, filters in ((False, True), (True, False), (True, True)):
                spec = random_spec(rng, layout, int8, **fixed)
                yield anchored_job(rng, spec, bus_bytes, best_class, filters)


def short_plane_jobs(rng, bus_bytes):
    """Best classes of NCHW planes of one to five beats, which are read soon after their writes."""
    for int8 in (False, True):
        for beats in range(1, 6):
            cols = beats * bus_bytes // (1 if int8 else 4) - int(rng.integers(2))
            spec = random_spec(rng, Layout.NCHW, int8, images=1, rows=1, cols=cols, class_num=5)
            yield anchored_job(rng, spec, bus_bytes, True, False)


def free_job(rng, bus_bytes, levels=1, most_rows=12, **fixed):
    """Each tensor goes round some rows, which have no relation to its cells."""
    spec, tensors = free_jobs.random_frame(rng, levels, **fixed)
    heads = []
    for slot in (head.slot for head in free_settings.slots(spec)):
        first, last = sorted(rng.choice([*rng.integers(most_rows, size=3), most_rows - 1], 2))
        rows = {"first_cutoff_row": int(first), "last_cutoff_row": int(last)}
        heads.append(FreeSettings(dataclasses.replace(slot, **rows)))
    near = [min(head.slot.cutoff + step, CLOSED) for head in heads for step in (1, 2, 9)]
    keys = rng.choice(np.uint8([0, 0, CLOSED, *near]), most_rows * CUTOFF_ROW_BYTES)
    sizes = np.array([[640, 640]])
    return make_job(rng, heads, tensors, bus_bytes, 0, sizes, cutoffs=keys.tobytes())


def random_jobs(rng, bus_bytes, rounds, **fixed):
    yield from anchored_jobs(rng, bus_bytes, rounds, **fixed)
    yield from short_plane_jobs(rng, bus_bytes)
    for _ in range(4 * rounds):
        yield free_job(rng, bus_bytes, int(rng.choice([1, 2])), rows=2, share=0.5)


def limit_jobs(rng, bus_bytes):
    """Jobs that take the window, the planes of best classes and their class numbers to the end."""
    rows = CUTOFF_BYTES // CUTOFF_ROW_BYTES
    small = {"images": 1, "rows": 1, "cols": 2, "class_num": 2, "anchors": ((9, 9),)}
    for layout, int8, filters, limit in [
        (Layout.NCHW, False, True, {"rows": PLANE_CELLS // 2, "iou_aware": True}),
        (Layout.NCHW, True, True, {"rows": PLANE_CELLS // 2, "images": 2}),
        (Layout.NCHW, True, True, {"class_num": rows}),
        (Layout.NCHW, False, False, {"class_num": 4096}),
        (Layout.NHWC, False, True, {"class_num": CUTOFF_BYTES // 4}),
    ]:
        spec = random_spec(rng, layout, int8, **{**small, **limit})
        yield anchored_job(rng, spec, bus_bytes, True, filters)
    yield free_job(rng, bus_bytes, 1, rows, rows=5, cols=13, classes=80, share=1)
