"""yb.Preprocessor, and the Postprocessor that undoes its letterbox."""

import gc
import pickle
import re
import weakref

import cv2
import numpy as np
import pytest
from PIL import Image

import yolobox as yb
from yolobox.fpga.overlay import open_overlay
from yolobox.sim.faults import Fault

pytestmark = pytest.mark.filterwarnings("error")

PHOTO = np.random.default_rng(0).integers(0, 256, (45, 120, 3), np.uint8)
TALL = PHOTO.transpose(1, 0, 2)
MEAN, SCALE = [123.7, 116.3, 103.5], [1 / 58.4, 1 / 57.1, 1 / 57.4]


@pytest.mark.parametrize("swap_rb", [False, True])
@pytest.mark.parametrize("photo", [PHOTO, PHOTO[..., 0].copy(), np.dstack([PHOTO, PHOTO[..., 0]])])
def test_a_stretch_is_opencvs_blob(photo, swap_rb, place):
    x = yb.Preprocessor((64, 48), swap_rb=swap_rb, place=place)(photo)
    expected = cv2.dnn.blobFromImage(photo, 1 / 255, (64, 48), swapRB=swap_rb and photo.ndim == 3)
    assert x.dtype == np.float32 and x.flags.c_contiguous
    np.testing.assert_array_equal(x, expected)


def letterboxed():
    """PHOTO and TALL in 64x48, with red and blue swapped, normalised in float64: [2, H, W, C]."""
    canvas = np.full((2, 48, 64, 3), 77.0)
    canvas[0, 12:36] = cv2.resize(PHOTO, (64, 24))
    canvas[1, :, 23:41] = cv2.resize(TALL, (18, 48))
    return (canvas[..., ::-1] - MEAN) * SCALE


def letterboxer(**options):
    return yb.Preprocessor(
        (64, 48), letterbox=True, swap_rb=True, mean=MEAN, scale=SCALE, pad_value=77, **options
    )


def test_a_letterbox_as_float32(place):
    x = letterboxer(place=place)([PHOTO, Image.fromarray(TALL)])
    np.testing.assert_allclose(x, letterboxed().transpose(0, 3, 1, 2), atol=1e-6)


def test_a_letterbox_as_int8_rounds_and_saturates(place):
    x = letterboxer(input_scale=2**-7, place=place)([PHOTO, TALL])
    assert x.dtype == np.int8 and (x.min(), x.max()) == (-128, 127)
    np.testing.assert_allclose(x, (letterboxed() * 128).clip(-128, 127), atol=0.5001)


def test_a_batch_array_and_a_sliver():
    pre = yb.Preprocessor((8, 8), letterbox=True, scale=1, pad_value=0, place="cpu")
    x = pre(np.full((2, 1, 500, 1), 9, np.uint8))
    assert x.shape == (2, 1, 8, 8) and (x[:, :, 3] == 9).all() and x.sum() == 2 * 8 * 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 416}, "size"),
        ({"size": (5000, 4)}, "size must have sides from 1 to 4096"),
        ({"letterbox": "yes"}, "letterbox"),
        ({"swap_rb": None}, "swap_rb"),
        ({"mean": [1, 2]}, "mean must be one number"),
        ({"scale": np.nan}, "scale must be a number"),
        ({"scale": 1e38}, "mean and scale must give .* finite"),
        ({"mean": MEAN, "scale": [1] * 4}, "mean has 3 channels, but scale has 4"),
        ({"drop_alpha": 2}, "drop_alpha"),
        ({"drop_alpha": True, "scale": [1] * 4}, "with drop_alpha, mean and scale cannot"),
        ({"input_scale": 0}, "input_scale"),
        ({"pad_value": 256}, "pad_value"),
    ],
)
def test_bad_settings_open_no_device(no_device, options, message):
    with pytest.raises(yb.ParamError, match=message):
        yb.Preprocessor(**{"size": (4, 4), **options}, place="sim")


@pytest.mark.parametrize(
    ("photos", "message"),
    [
        (PHOTO / 255, "photo must have dtype uint8, not float64"),
        ([PHOTO, PHOTO[..., :2]], r"photos\[1\] must have 1, 3 or 4 channels"),
        ([PHOTO, PHOTO[:0]], r"photos\[1\] must have sides"),
        ([PHOTO, PHOTO[..., 0]], "photos must all have the same number of channels"),
        (PHOTO[..., 0], "photo must have the 3 channels of mean and scale, not 1"),
        ([], "photos must hold at least one"),
    ],
)
def test_bad_photos_start_no_job(photos, message):
    pre = letterboxer(place="sim")
    with yb.profile() as work, pytest.raises(yb.ParamError, match=message):
        pre(photos)
    assert work.register_writes == 0


def outlining_network(x, ratio):
    """A head with one box an image, round its white pixels. The anchor is one cell."""
    head = np.full((len(x), 6, x.shape[2] // ratio, x.shape[3] // ratio), -20, np.float32)
    for image, cells in zip(x, head, strict=True):
        white = np.argwhere(image[0] > 0.75)[:, ::-1]
        low, high = white.min(0) / ratio, (white.max(0) + 1) / ratio
        (col, row), within = np.divmod((low + high) / 2 + 1e-4, 1)
        logits = [*np.log(within / (1 - within)), *np.log(high - low), 9, 9]
        cells[:, int(row), int(col)] = logits
    return head


def test_boxes_land_on_the_photos(place):
    sizes, boxes = [(101, 400), (333, 90)], [(250, 10, 380, 60), (5, 200, 45, 320)]
    photos = [np.zeros((*size, 3), np.uint8) for size in sizes]
    for photo, (x0, y0, x1, y1) in zip(photos, boxes, strict=True):
        photo[y0:y1, x0:x1] = 255
    x = yb.Preprocessor((320, 256), letterbox=True, place=place)(photos)
    post = yb.Postprocessor([yb.Head([32, 32], 32)], 1, letterbox=True, place=place)
    found = post([outlining_network(x, 32)], sizes)
    np.testing.assert_allclose([each.xyxy[0] for each in found], boxes, atol=1.3)


@pytest.mark.parametrize(
    ("clip_bbox", "expected"), [(True, [0, 0, 639, 159]), (False, [-80, -120, 720, 280])]
)
def test_boxes_are_clipped_to_the_photo_and_not_to_the_input(clip_bbox, expected, place):
    head = np.float32([0, 0, 0, 0, 9, 9]).reshape(1, 6, 1, 1)
    post = yb.Postprocessor(
        [yb.Head([80, 40], 64)], 1, clip_bbox=clip_bbox, letterbox=True, place=place
    )
    np.testing.assert_allclose(post([head], (160, 640))[0].xyxy, [expected], atol=0.05)
    assert len(post([head - 20], (160, 640))[0]) == 0


@pytest.mark.parametrize("input_scale", [None, 2**-7])
def test_out_is_filled_and_returned(place, input_scale):
    pre = letterboxer(input_scale=input_scale, place=place)
    batch = np.stack([PHOTO, ~PHOTO])
    out = np.ones(pre.output_shape(batch.shape), pre.dtype)
    assert pre(batch, out=out) is out
    np.testing.assert_array_equal(out, letterboxer(input_scale=input_scale, place="cpu")(batch))


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.zeros((1, 48, 64, 3), np.uint8), r"out must be an array of int8 .* not uint8"),
        (np.zeros((48, 64, 3), np.int8), r"shape \(1, 48, 64, 3\), not int8 \(48, 64, 3\)"),
        ([0], r"out must be an array .* not \[0\]"),
        (np.zeros((1, 48, 64, 6), np.int8)[..., ::2], "out must be writable, C-contiguous"),
        (np.frombuffer(bytes(9216), np.int8).reshape(1, 48, 64, 3), "out must be writable"),
    ],
)
def test_a_bad_out_starts_no_job(out, message):
    pre = letterboxer(input_scale=1, place="sim")
    pre(PHOTO)
    with yb.profile() as work, pytest.raises(yb.ParamError, match=message):
        pre(PHOTO, out=out)
    assert work.register_writes == 0


def test_out_may_not_overlap_the_photo(place):
    pre, out = letterboxer(input_scale=1, place=place), np.zeros((1, 48, 64, 3), np.int8)
    pre(out[0].view(np.uint8))
    with pytest.raises(yb.ParamError, match="out must not share memory"):
        pre(out[0].view(np.uint8), out=out)


def filled(pre, photo):
    buffer = pre.input_buffer(photo.shape)
    buffer[...] = photo
    return buffer


@pytest.mark.parametrize("place", ["sim:kv260", "sim:pynq-z2"])
@pytest.mark.parametrize("photo", [PHOTO, TALL])
def test_the_fabric_writes_the_whole_input_in_place(place, photo):
    pre, on_cpu = (letterboxer(input_scale=2**-7, place=each) for each in (place, "cpu"))
    source, out = filled(pre, photo), pre.output_buffer()
    pre(source, out=out)
    for seed in (1, 2):
        source[...] = photo // seed
        out[...] = seed  # These dirty cache lines must not outlive the job.
        with yb.profile() as work:
            assert pre(source, out=out) is out
        np.testing.assert_array_equal(out, on_cpu(photo // seed))
        assert (work.copied_bytes, work.allocations) == (0, 0)
        assert work.register_writes <= 6 and work.register_reads <= 2


@pytest.mark.parametrize("input_scale", [None, 2**-7])
@pytest.mark.parametrize("size", [(64, 48), (21, 19)])  # Most inputs of 21x19 start unaligned.
def test_a_batch_goes_from_buffer_to_buffer(place, size, input_scale):
    options = {"letterbox": True, "input_scale": input_scale}
    pre, photos = (
        yb.Preprocessor(size, place=place, **options),
        PHOTO + np.uint8(range(18))[:, None, None, None],
    )
    out = pre(filled(pre, photos), out=pre.output_buffer(photos.shape))
    np.testing.assert_array_equal(out, yb.Preprocessor(size, place="cpu", **options)(photos))


def test_two_preprocessors_take_turns_on_the_same_buffers(place):
    steps = (2**-7, 2**-5)
    both = [letterboxer(input_scale=step, place=place) for step in steps]
    expected = [letterboxer(input_scale=step, place="cpu")(PHOTO) for step in steps]
    source, out = filled(both[0], PHOTO), both[0].output_buffer()
    for turn in (0, 0, 1, 1, 0):
        np.testing.assert_array_equal(both[turn](source, out=out), expected[turn])
        both[1](TALL)


def test_repeated_calls_follow_the_photo_and_outlast_a_fault():
    pre, on_cpu = (letterboxer(input_scale=2**-7, place=each) for each in ("sim", "cpu"))
    source, out = filled(pre, PHOTO), pre.output_buffer()
    for turn in range(1, 8):
        source[...], out[...] = PHOTO // turn, turn
        if turn == 4:
            open_overlay(pre.place).device.inject(Fault.CTRL_C, 2)
            with pytest.raises(KeyboardInterrupt):
                pre(source, out=out)
        np.testing.assert_array_equal(pre(source, out=out), on_cpu(PHOTO // turn))


def test_each_buffer_is_new_and_goes_with_its_last_view(place):
    pre = letterboxer(input_scale=1, place=place)
    source, out = filled(pre, PHOTO), pre.output_buffer()
    assert not np.shares_memory(source, pre.input_buffer(PHOTO.shape))
    assert not np.shares_memory(out, pre.output_buffer())
    pre(source, out=out)
    memory = [weakref.ref(each.base) for each in (source, out)]
    del source, out
    gc.collect()
    assert [each() for each in memory] == [None, None]


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (5, "shape must be"),
        ((1, 2, 3, 4, 3), "shape must be"),
        ((0, 4, 4, 3), "each side in shape must be at least 1"),
        ((4, 4, 2), "photo must have 1, 3 or 4 channels"),
        ((4097, 4, 3), "photo must have sides from 1 to 4096"),
        ((2**31, 4, 4, 3), "a buffer for that shape takes"),
    ],
)
def test_bad_shapes_get_no_buffer(shape, message):
    pre = letterboxer(place="sim")
    for make in (pre.input_buffer, pre.output_buffer):
        with pytest.raises(yb.ParamError, match=message):
            make(shape)


@pytest.mark.parametrize("input_scale", [None, 2**-7])
def test_alpha_is_dropped(place, input_scale):
    pre = letterboxer(drop_alpha=True, input_scale=input_scale, place=place)
    expected = letterboxer(input_scale=input_scale, place="cpu")([PHOTO, TALL])
    np.testing.assert_array_equal(pre([np.dstack([PHOTO, PHOTO[..., 1]]), TALL]), expected)


@pytest.mark.parametrize("input_scale", [None, 2])
def test_a_corner_letterbox_is_yoloxs(place, input_scale):
    pre = yb.Preprocessor(
        (62, 48), letterbox="corner", scale=1, input_scale=input_scale, place=place
    )
    canvas = np.full((2, 48, 62, 3), 114)
    canvas[0, :23], canvas[1, :, :18] = cv2.resize(PHOTO, (62, 23)), cv2.resize(TALL, (18, 48))
    expected = np.rint(canvas / 2).clip(max=127) if input_scale else canvas.transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(pre([PHOTO, TALL]), expected)


@pytest.mark.parametrize("input_scale", [None, 1])
def test_describe_says_where_each_step_runs(place, input_scale):
    pre = letterboxer(input_scale=input_scale, place=place)
    painter = place if input_scale else "cpu"
    assert re.search(rf"\nresize +{place} .*\nscale and pad +{painter} ", pre.describe())
    assert ("no float32" in pre.describe()) == (place != "cpu" and not input_scale)


def test_a_used_preprocessor_pickles(place):
    pre = letterboxer(input_scale=1 / 64, place=place)
    expected = pre(PHOTO)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(pre))(PHOTO), expected)
