"""Photos as cameras save them, and a model in a folder of any name."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from api import tiny_darknet
from yolobox.cli import main
from yolobox.media.photos import read_photo

PHOTO = np.random.default_rng(0).integers(0, 256, (40, 70, 3), dtype=np.uint8)
TURN = Image.Transpose
# For each EXIF orientation, how a camera stores an upright scene.
STORED = {
    2: TURN.FLIP_LEFT_RIGHT,
    3: TURN.ROTATE_180,
    4: TURN.FLIP_TOP_BOTTOM,
    5: TURN.TRANSPOSE,
    6: TURN.ROTATE_90,
    7: TURN.TRANSVERSE,
    8: TURN.ROTATE_270,
}


@pytest.mark.parametrize("orientation", STORED)
def test_every_exif_orientation(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PHOTO).transpose(STORED[orientation]).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_photo(tmp_path / "a.png"), PHOTO)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bit_colour(tmp_path, name):
    assert cv2.imwrite(str(tmp_path / name), PHOTO[..., ::-1].astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_photo(tmp_path / name), PHOTO)


def test_every_file_may_have_spaces_and_other_scripts_in_its_path(tmp_path, capsys):
    def detect(stem):
        (tmp_path / stem).mkdir()
        path = tmp_path / stem / stem
        path.with_suffix(".cfg").write_text(tiny_darknet.cfg())
        path.with_suffix(".weights").write_bytes(tiny_darknet.weights())
        path.with_suffix(".names").write_text("\n".join(tiny_darknet.NAMES), "utf-8")
        Image.fromarray(PHOTO).save(path.with_suffix(".png"))
        options = [f"--{kind}={path}.{kind}" for kind in ("cfg", "weights", "names")]
        assert main(["detect", f"{path}.png", *options, f"--out={path}.bmp", "--place=cpu"]) == 0
        _, *table = capsys.readouterr().out.splitlines()
        return table, path.with_suffix(".bmp").read_bytes()

    plain = detect("plain")
    assert plain[0] and detect("мои 模型 (2)") == plain


HALF_IMPORTED_PILLOW = """
import sys, threading
import numpy as np
import yolobox as yb

started, resized = threading.Event(), threading.Event()

class Slow:
    def find_spec(self, name, path, target=None):
        if name == "PIL._imaging":  # PIL.Image asks for this before it defines its class.
            started.set()
            assert resized.wait(60)

def resize():
    return yb.resize(np.zeros((4, 4, 3), np.uint8), (2, 3), place="cpu")

resize()  # This does its imports, which would wait for the lock that Slow holds.
assert "PIL.Image" not in sys.modules
sys.meta_path.insert(0, Slow())
threading.Thread(target=__import__, args=["PIL.Image"]).start()
try:
    assert started.wait(60)
    print(resize().shape)
finally:
    resized.set()
"""


def test_resize_while_another_thread_imports_pillow():
    command = [sys.executable, "-c", HALF_IMPORTED_PILLOW]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("(3, 2, 3)\n", "")
