"""Seeded yolo_box jobs, with the output that the bit-true model gives."""

import numpy as np

from benches.job import Job
from cases import KINDS, f32, random_sizes, random_spec, random_tensor
from yolobox.golden.kernel import run_job
from yolobox.hw.settings import Tile, head_settings
from yolobox.hw.streams import head_offsets
from yolobox.hw.yolo_box import (
    FILTERS_BIT,
    GRID_CELLS,
    PLANE_CELLS,
    REGISTERS,
    SLOTS,
    cutoff_writes,
    selection_writes,
    size_writes,
    threshold_writes,
)
from yolobox.spec import HeadSpec, Layout
from yolobox.spec.head import MAX_GRID_SIDE


def make_job(
    rng,
    heads,
    tensors,
    bus_bytes,
    packet_records=0,
    sizes=None,
    selection=None,
    thresholds=(),
    cutoffs=b"",
):
    first = int(rng.integers(SLOTS))
    if sizes is None:
        sizes = random_sizes(rng, max((head.slot.last_image + 1 for head in heads), default=1))
    arguments = {"first_slot": first, "slot_count": len(heads), "packet_records": packet_records}
    writes = [(REGISTERS[name], value) for name, value in arguments.items()]
    writes += [(REGISTERS["selects"], (selection is not None) | bool(cutoffs) << FILTERS_BIT)]
    writes += [*size_writes(sizes.tolist()), *cutoff_writes(cutoffs)]
    if selection is not None:
        writes += [*selection_writes(selection), *threshold_writes(thresholds)]
    offsets, length = head_offsets([x.nbytes for x in tensors], bus_bytes)
    source = bytearray(rng.bytes(length))  # what lies between heads must not matter
    for number, (head, x, at) in enumerate(zip(heads, tensors, offsets, strict=True)):
        writes += head.writes((first + number) % SLOTS)
        source[at : at + x.nbytes] = x.tobytes()
    packets = run_job(
        heads, tensors, sizes, bus_bytes, packet_records, selection, thresholds, cutoffs
    )
    return Job(writes, bytes(source), packets)


def job_of(rng, specs, bus_bytes, threshold=None, packet_records=0):
    heads = [head_settings(spec, threshold) for spec in specs]
    tensors = [random_tensor(rng, spec) for spec in specs]
    return make_job(rng, heads, tensors, bus_bytes, packet_records)


def random_jobs(rng, bus_bytes, rounds, **fixed):
    """In each round, a dense and a sparse job of each input kind. Some have a second head."""
    for _ in range(rounds):
        for layout, int8 in KINDS:
            for threshold in (None, f32(rng.choice([-1, 0, 0.01, 0.25, 0.25, 0.6, 0.9, 1]))):
                specs = [random_spec(rng, layout, int8, **fixed)]
                specs += [random_spec(rng, **fixed) for _ in range(rng.random() < 0.3)]
                yield job_of(rng, specs, bus_bytes, threshold, int(rng.choice([0, 1, 7, 100])))


def plain_job(rng, bus_bytes):
    """A small dense job whose input ends in the middle of a beat."""
    spec = random_spec(rng, Layout.NCHW, False, images=1, rows=3, cols=5, class_num=4)
    spec = HeadSpec(**{**vars(spec), "anchors": ((30, 61),), "iou_aware": False})
    return job_of(rng, [spec], bus_bytes)


def empty_job(rng, bus_bytes):
    return make_job(rng, [], [], bus_bytes)


def corner_tile_job(rng, bus_bytes):
    """The last rows and columns of the largest grid."""
    tile = Tile(range(1), range(1), *[range(MAX_GRID_SIDE - 3, MAX_GRID_SIDE)] * 2)
    part = HeadSpec(1, 3, 3, ((10, 13),), 2, 0.0, 8, scale_x_y=2.0)
    whole = HeadSpec(**{**vars(part), "rows": MAX_GRID_SIDE, "cols": MAX_GRID_SIDE})
    return make_job(rng, [head_settings(whole, None, tile)], [random_tensor(rng, part)], bus_bytes)


def limit_jobs(rng, bus_bytes):
    """Jobs that take each counter and buffer to its end."""
    anchors = tuple(map(tuple, rng.integers(1, 400, (64, 2)).tolist()))
    small = {"images": 1, "rows": 1, "cols": 2, "class_num": 1, "anchors": anchors[:1]}
    for layout, int8, limit in [
        (Layout.NCHW, False, {"rows": 2, "cols": PLANE_CELLS // 2, "iou_aware": True}),
        (Layout.NCHW, True, {"rows": PLANE_CELLS // 2}),
        (Layout.NHWC, True, {"rows": GRID_CELLS // 255, "cols": 255}),
        (Layout.NHWC, False, {"anchors": anchors, "iou_aware": True}),
        (Layout.NSHWC, True, {"class_num": 4096}),
        (Layout.NCHW, True, {"class_num": 4096}),
        (Layout.NCHW, False, {"images": 256}),
    ]:
        spec = random_spec(rng, layout, int8, **{**small, **limit})
        for threshold in (None, 0.5):
            yield job_of(rng, [spec], bus_bytes, threshold)
    yield job_of(rng, [random_spec(rng, **small) for _ in range(SLOTS)], bus_bytes, 0.0)


def every_table_entry_job(rng, bus_bytes):
    """Scores that sweep the softplus and exp2 tables, piece by piece."""
    spec = HeadSpec(1, 1, 1, ((10, 13),), 2048, 0.0, 32, layout=Layout.NHWC)
    x = np.linspace(-11.2, 11.2, spec.fields, dtype=np.float32).reshape(spec.shape)
    x[..., :5] = 1
    return make_job(rng, [head_settings(spec)], [x], bus_bytes)
