"""Seeded jobs for whole frames and quantised heads, with the output that the model gives."""

import dataclasses

import numpy as np

from benches import filter_jobs, free_jobs, skipping_jobs
from benches.yolo_box_jobs import job_of, make_job
from cases import f32, random_spec
from yolobox.hw import class_filter, free_settings, grid_offsets
from yolobox.hw.control import TRAILER
from yolobox.hw.select import CANDIDATES
from yolobox.hw.select_settings import selection_settings
from yolobox.hw.settings import head_settings
from yolobox.hw.yolo_box import RECORD, REGISTERS, selects_word
from yolobox.spec import HeadSpec, Layout
from yolobox.spec.codings import GridOffsets
from yolobox.spec.frame import FrameSpec
from yolobox.spec.levels import Level, Part, TensorSpec
from yolobox.spec.selection import Selection

INTERLEAVED = (Layout.NHWC, Layout.NSHWC)


def one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def quantised_spec(rng, layout=None, **fixed):
    """A small head of int8 or uint8, with a zero point anywhere in its range."""
    unsigned = one_of(rng, False, True)
    zero_point = one_of(rng, -128, 127, 0, *rng.integers(-128, 128, 3).tolist()) + 128 * unsigned
    return random_spec(rng, layout, True, zero_point=zero_point, unsigned=unsigned, **fixed)


def random_bytes(rng, spec):
    """Bytes for a tensor. Half of the time they have few values, so that many scores are equal."""
    values = rng.integers(256, size=one_of(rng, 5, 256), dtype=np.uint8)
    return rng.choice(values, spec.shape).view(spec.dtype)


def quantised_jobs(rng, bus_bytes, rounds, layouts=tuple(Layout), **fixed):
    """In each round and layout: a dense job, a sparse one, and one with best classes."""
    for _ in range(rounds):
        for layout in layouts:
            threshold = f32(one_of(rng, -1, 0, 0.01, 0.25, 0.6))
            for score_threshold, best_class in [
                (None, False),
                (threshold, False),
                (threshold, True),
            ]:
                spec = quantised_spec(rng, layout, **fixed)
                head = head_settings(spec, score_threshold, None, best_class)
                yield make_job(rng, [head], [random_bytes(rng, spec)], bus_bytes)


def yolox_frame(rng, side=40, **selection):
    """Two joined levels, on an input that their strides do not always divide."""
    size = tuple(rng.integers(side, 2 * side, 2).tolist())
    classes, dtype = one_of(rng, 1, 3, 20), np.dtype(one_of(rng, np.int8, np.uint8))
    levels, tensors = [], []
    for number, stride in enumerate((16, 32)):
        cols, rows = (-(-pixels // stride) for pixels in size)
        parts = Part(number, 0, 4), Part(number, 5, classes), Part(number, 4, 1)
        levels.append(Level(GridOffsets(), rows, cols, stride, *parts))
        zero_point = int(rng.integers(-30, 30)) + 128 * (dtype == np.uint8)
        scale = f32(rng.uniform(0.015, 0.031))
        tensors.append(TensorSpec((1, rows, cols, 5 + classes), True, dtype, scale, zero_point))
    wanted = Selection(rules="ultralytics", multi_label=one_of(rng, False, True), **selection)
    spec = FrameSpec((), wanted, size, "corner", True, tuple(levels), tuple(tensors), classes)
    assert grid_offsets.obstacle(spec) is None
    return spec, grid_offsets.slots(spec), [random_bytes(rng, x) for x in tensors]


def random_selection(rng, classes):
    return {
        "nms": one_of(rng, "multiclass", "multiclass", "none"),
        "nms_threshold": f32(one_of(rng, 0.1, 0.45, 0.7)),
        "agnostic": one_of(rng, False, False, True),
        "nms_top_k": one_of(rng, -1, 1000, 5),
        "keep_top_k": one_of(rng, -1, 100, 9),
        "class_thresholds": one_of(rng, None, tuple(rng.choice([0.25, 0.5, np.inf], classes))),
    }


def anchored_frame(rng, layout=None, **fixed):
    """Two heads with anchors, under either set of rules."""
    first = quantised_spec(rng, layout, images=1, conf_thresh=0.0, clip_bbox=False, **fixed)
    specs = (first, dataclasses.replace(first, cols=first.cols + 1, square_wh=True))
    specs = tuple(dataclasses.replace(x, input_scale=f32(0.02), downsample_ratio=64) for x in specs)
    rules = one_of(rng, "paddle", "ultralytics")
    normalized = rules != "paddle" or one_of(rng, False, True)
    wanted = Selection(rules=rules, normalized=normalized, **random_selection(rng, first.class_num))
    heads = [head_settings(spec, wanted.score_threshold) for spec in specs]
    return FrameSpec(specs, wanted, (96, 64), True), heads, [random_bytes(rng, x) for x in specs]


def distance_frame(rng, **fixed):
    """Two anchor-free levels of few classes, joined or split."""
    spec, tensors = free_jobs.random_frame(rng, 2, classes=3, share=0.5, scale=0.0625, **fixed)
    wanted = dataclasses.replace(spec.selection, **random_selection(rng, spec.class_num))
    return dataclasses.replace(spec, selection=wanted), free_settings.slots(spec), tensors


def frame_job(rng, frame, bus_bytes, selects=True, packet_records=0, photo=(75, 131)):
    """The job of a frame, which is its spec, its slots' settings and its tensors."""
    spec, heads, tensors = frame
    sizes = spec.decode_sizes(np.array([photo], np.int32))
    selection = selection_settings(spec, *photo) if selects else None
    tables = class_filter.thresholds(spec), class_filter.cutoffs(spec).table
    return make_job(rng, heads, tensors, bus_bytes, packet_records, sizes, selection, *tables)


def jobs_apart(rng, frame, bus_bytes, spilled=0):
    """A job for each of a frame's two heads. The first one sends `spilled` records."""
    spec, heads, tensors = frame
    (packet,) = frame_job(rng, frame, bus_bytes).packets
    trailer = np.frombuffer(packet[-TRAILER.itemsize :], TRAILER).repeat(2)
    trailer["status"][0], trailer["count"] = 0, [spilled, trailer["count"][1] - spilled]
    cut = spilled * RECORD.itemsize
    for number, records in enumerate((packet[:cut], packet[cut : -TRAILER.itemsize])):
        job = frame_job(rng, (spec, [heads[number]], [tensors[number]]), bus_bytes)
        selects = dict(job.writes)[REGISTERS["selects"]] | selects_word(number, 2)
        writes = [*job.writes, (REGISTERS["selects"], selects)]
        yield job._replace(writes=writes, packets=[records + trailer[number].tobytes()])


def frame_jobs(rng, bus_bytes, rounds, layout=None, **fixed):
    """In each round, each kind of head with the selection stage, and YOLOX also without."""
    for _ in range(rounds):
        # The first of these frames is never finished, and must leave no trace in the next.
        small = [anchored_frame(rng, layout, rows=2, class_num=3) for _ in range(2)]
        yield next(jobs_apart(rng, small[0], bus_bytes))
        yield from jobs_apart(rng, small[1], bus_bytes)
        yield frame_job(rng, anchored_frame(rng, layout, **fixed), bus_bytes, True, 7)
        yield frame_job(rng, distance_frame(rng, rows=2), bus_bytes)
        for selects in (False, True):
            yield frame_job(rng, yolox_frame(rng), bus_bytes, selects)


def counted_frame(rng, count, classes=16, **selection):
    """A frame with exactly `count` candidates, which have only four different scores."""
    rows = max(-(-count // (8 * classes)), 1)
    spec = HeadSpec(
        1, rows, 8, ((60, 45),), classes, 0.0, 32, layout=Layout.NHWC, input_scale=0.125
    )
    x = rng.integers(-8, 8, spec.shape, dtype=np.int8)
    logits = np.full(spec.cells * classes, -128, np.int8)
    logits[rng.choice(len(logits), count, replace=False)] = rng.integers(8, 12, count)
    x[..., 4], x[..., 5:] = 40, logits.reshape(1, rows, 8, classes)
    wanted = Selection(**selection)
    return FrameSpec((spec,), wanted), [head_settings(spec, wanted.score_threshold)], [x]


def capacity_jobs(rng, bus_bytes, counts=(0, CANDIDATES, CANDIDATES + 1, 3)):
    """Jobs with no candidates, with the stage exactly full, with one too many, and with few.

    Before them comes a frame of two jobs, which fills the stage during the first.
    """
    (spec, heads, tensors), other = counted_frame(rng, CANDIDATES + 5), counted_frame(rng, 3)
    spec = dataclasses.replace(spec, heads=spec.heads + other[0].heads)
    yield from jobs_apart(rng, (spec, heads + other[1], tensors + other[2]), bus_bytes, CANDIDATES)
    for count in counts:
        yield frame_job(rng, counted_frame(rng, count), bus_bytes, True, 1000)


def compact_jobs(rng, bus_bytes, rounds, **fixed):
    """Jobs of all that the compact kernel takes, with the trailers that it sends."""
    work = [*quantised_jobs(rng, bus_bytes, rounds, INTERLEAVED, **fixed)]
    work += frame_jobs(rng, bus_bytes, rounds, Layout.NHWC, **fixed)
    kinds = [(layout, int8) for layout in INTERLEAVED for int8 in (False, True)]
    work += skipping_jobs.random_jobs(rng, bus_bytes, rounds, kinds, **fixed)
    work += filter_jobs.anchored_jobs(rng, bus_bytes, rounds, kinds, **fixed)
    most_anchors = tuple((10 + number, 20) for number in range(64))
    spec = random_spec(rng, Layout.NHWC, False, images=1, rows=1, cols=2, class_num=2)
    spec = dataclasses.replace(spec, anchors=most_anchors, iou_aware=True, iou_aware_factor=0.5)
    work.append(job_of(rng, [spec], bus_bytes, 0.1))
    return list(map(for_compact, work))


def for_compact(job):
    return job._replace(packets=list(map(_without_planes, job.packets)))


def _without_planes(packet):
    trailer = np.frombuffer(packet[-TRAILER.itemsize :], TRAILER).copy()
    trailer["capacity"] = 0
    return packet[: -TRAILER.itemsize] + trailer.tobytes()
