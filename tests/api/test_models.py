"""Postprocessors from presets and from Darknet cfg files."""

import numpy as np
import pytest

import yolobox as yb
from accuracy import SHARED
from api import tiny_darknet
from yolobox.models import recording
from yolobox.support.files import read_names

CFG = tiny_darknet.cfg()
HEADS = (yb.Head([4, 6, 9, 7], 4, 1.2), yb.Head([12, 20, 30, 24], 8, 1.05))


def from_cfg(tmp_path, content, **options):
    path = tmp_path / "моя сеть.cfg"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return yb.Postprocessor.from_darknet(path, place="cpu", **options)


AS_SAVED = {
    "clean": CFG,
    "CRLF and BOM": b"\xef\xbb\xbf" + CFG.replace("\n", "\r\n").encode(),
    "CR": CFG.replace("\n", "\r"),
    "UTF-16": CFG.encode("utf-16"),
    "comments": ("# für\n; so\n" + CFG.replace("\n", " # [yolo] a=1\n")).encode("latin-1"),
    "spaces": CFG.replace("=", " = ").replace(",", " ,\t").replace("\n", " \n\n\t"),
    "short names": CFG.replace("[convolutional]", "[conv]").replace("[net]", "[network]"),
    "a key twice": CFG.replace("scale_x_y=1.2", "scale_x_y=1.2\nscale_x_y=2"),
    "a last comma": CFG.replace("30,24", "30,24,"),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_heads_of_a_cfg(tmp_path, form):
    assert from_cfg(tmp_path, AS_SAVED[form]).heads == HEADS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a Darknet cfg"),
        (tiny_darknet.weights(), "not a text file"),
        (CFG[: CFG.rindex("[yolo]")], "cut off"),
        (CFG.replace(", 30,24", ""), "anchors has 6 numbers"),
        (CFG.replace("width=64", ""), "has no width"),
        (CFG.replace("width=64", "width=66"), "input size 66x48"),
        (CFG.replace("size=3", "size 3", 1), "line 9: expected key=value"),
        (CFG.replace("stride=2", "stride=0", 1), r"line 6: \[convolutional\] stride"),
        (CFG.replace("scale_x_y=1.2", "scale_x_y=1,2"), "scale_x_y must be one number"),
        (CFG.replace("4,6,", "4 6,"), "anchors has '4 6'"),
        (CFG.replace("4,6,", "0,6,"), r"\[yolo\] anchors must be"),
        (CFG.replace("=leaky", "=", 1), "activation must be one word"),
        (CFG.replace("scale_x_y", "scale x y"), "expected key=value"),
        (CFG.replace("scale_x_y", "\uff53cale_x_y"), "expected key=value"),
        (CFG.replace(",", "\uff0c"), "where a number should be"),
        (CFG.replace("mask=2,3", "mask=3,4"), "mask"),
        (CFG.replace("classes=3", "classes=4"), "needs filters=18"),
        (CFG.replace("classes=3", "classes=4", 1), "classes=3, but the first"),
        (CFG.replace("new_coords=0", "new_coords=1", 1), "new_coords"),
        (CFG.replace("layers=4", "layers=40"), "names layer 40"),
        (CFG.replace("layers=4", "layers=4,0"), "joins grids"),
        (CFG.replace("[yolo]", "[region]"), r"\[region\] is not a layer"),
    ],
    ids=lambda value: value if 0 < len(value) < 50 else "cfg",
)
def test_a_bad_cfg_is_named(tmp_path, content, message):
    with pytest.raises(yb.ParamError, match=message) as caught:
        from_cfg(tmp_path, content)
    assert "моя сеть.cfg" in str(caught.value)


@pytest.mark.parametrize("path", sorted(SHARED.glob("real/heads/*.npz")), ids=lambda p: p.stem)
def test_real_cfgs_give_the_recorded_heads(path):
    with np.load(path) as f:
        name = str(f["params"]).split('"')[3]
    post = yb.Postprocessor.from_darknet(SHARED / f"real/models/{name}.cfg", place="cpu")
    assert post.heads == recording.load(path).model.heads


def test_input_scale_is_one_number_or_one_a_head(tmp_path):
    for given, scales in ((0.5, [0.5, 0.5]), ([0.5, 0.25], [0.5, 0.25])):
        post = from_cfg(tmp_path, CFG, input_scale=given)
        assert [head.input_scale for head in post.heads] == scales
        assert post.input_buffers([(1, 16, 2, 2), (1, 16, 1, 1)])[0].dtype == np.int8
    with pytest.raises(yb.ParamError, match="input_scale"):
        from_cfg(tmp_path, CFG, input_scale=[0.5] * 3)


def sigmoid(t):
    return 1 / (1 + np.exp(-t))


@pytest.mark.parametrize(
    ("name", "ratios", "anchor", "scale_x_y"),
    [  # the first anchor and the scale of the last head
        ("yolov3", [32, 16, 8], (10, 13), 1),
        ("yolov3-tiny", [32, 16], (10, 14), 1),
        ("yolov4", [8, 16, 32], (142, 110), 1.05),
        ("yolov4-tiny", [32, 16], (23, 27), 1.05),
        ("yolov5", [8, 16, 32], (116, 90), 2),
        ("pp-yolo", [32, 16, 8], (10, 13), 1.05),
    ],
)
def test_a_preset_decodes_a_cell_by_its_networks_formula(name, ratios, anchor, scale_x_y):
    first = 3 if name == "pp-yolo" else 0
    tensors = [np.full((1, first + 255, 64 // r, 64 // r), -20.0) for r in ratios]
    cell = tensors[-1][0, :, 0, 0]
    cell[:first] = 0
    cell[first : first + 5] = [2, 2, 1, 1, 3]
    cell[first + 5 + 79] = 20
    post = yb.Postprocessor.from_preset(name, clip_bbox=False, place="cpu")
    ((xyxy, confidence, class_id),) = post(tensors, (64, 64))[0]
    centre = (sigmoid(2) * scale_x_y - (scale_x_y - 1) / 2) * ratios[-1]
    half = np.multiply(anchor, (2 * sigmoid(1)) ** 2 if name == "yolov5" else np.e) / 2
    np.testing.assert_allclose(xyxy, [*(centre - half), *(centre + half)], atol=0.05)
    assert confidence == pytest.approx(sigmoid(3) ** 0.6 * 0.5**0.4 if first else sigmoid(3), 1e-3)
    assert class_id == 79
    with pytest.raises(yb.ParamError, match="out of order"):
        post(tensors[::-1], (64, 64))


def test_a_preset_with_other_classes():
    post = yb.Postprocessor.from_preset("yolov3-tiny", class_num=1, class_names=["x"], place="cpu")
    (found,) = post([np.full((1, 18, 1, 1), 1.0), np.full((1, 18, 2, 2), -9.0)], (32, 32))
    assert set(found.labels) == {"x"}
    with pytest.raises(yb.ParamError, match="yolov4-tiny"):
        yb.Postprocessor.from_preset("yolov99")


NAMES = ["C#", "hot dog", "犬 #1"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(NAMES).encode(),
        "\r\n".join(NAMES).encode("utf-8-sig"),
        "\r\n".join(NAMES).encode("utf-16"),
        ("# mine\n\n" + " # note\n\n\t".join(NAMES) + " \n\n").encode(),
    ],
)
def test_names_as_people_save_them(tmp_path, content):
    (tmp_path / "names").write_bytes(content)
    assert read_names(tmp_path / "names", 3) == NAMES


@pytest.mark.parametrize(
    ("content", "message"), [(b"a\nb", "2 names.*3 classes"), (b"a\nf\xfcr\nc", "line 2.*UTF-8")]
)
def test_bad_names(tmp_path, content, message):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(yb.ParamError, match=message):
        read_names(tmp_path / "names", 3)
