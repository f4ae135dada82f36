"""The package as users install it, with the oldest versions that it supports and the newest."""

import json
from pathlib import Path

import pytest

from accuracy import ROOT
from install.environments import Venv, copy_checkout, python
from yolobox import demo
from yolobox.cli import main

pytestmark = pytest.mark.slow

FOR_TESTS = ["pytest", "hypothesis", "matplotlib", "opencv-python-headless<5"]
OLDEST = ["numpy==1.21.*", "pynq==3.0.1"]
DRIVER = ["sim", "faults", "fpga"]
PACKAGE = ["api", "cli", "cpu", "kernel", "runtime", "selftest"]
PACKAGE += ["test_definition.py", "test_places.py"]


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "checkout")


@pytest.fixture
def detections(capsys):
    """What the checkout finds in the demo's recording."""
    assert main(["decode", str(demo.HEADS), "--place", "sim", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["detections"]


def assert_decodes(venv, detections):
    heads = venv.evaluate("yolobox.demo", "yolobox.demo.HEADS")
    assert Path(heads).is_relative_to(venv.bin.parent)
    found = json.loads(venv.run("yolobox", "decode", heads, "--place", "sim", "--json"))
    assert found["place"] == "sim:kv260" and found["cycles"] > 0
    assert found["detections"] == detections != []


def assert_delivers_notebooks(venv):
    """As docs/board.md tells a user on a laptop to get them."""
    venv.run("pynq", "get-notebooks", "yolobox", "--ignore-overlays")
    delivered = sorted((venv.home / "pynq-notebooks" / "yolobox").iterdir())
    ours = sorted((ROOT / "notebooks").glob("*.ipynb"))
    assert [path.name for path in delivered] == [path.name for path in ours]
    venv.run("jupyter", "execute", "--inplace", delivered[0])
    cells = json.loads(delivered[0].read_text("utf-8"))["cells"]
    outputs = json.dumps([cell.get("outputs") for cell in cells])
    assert "On sim:kv260: a simulated board" in outputs and "image/png" in outputs


def assert_pynq_finds_an_overlay_by_name(venv):
    folder = Path(venv.evaluate("yolobox.support.resources as r", "r.OVERLAY_DIR"))
    assert folder.is_relative_to(venv.bin.parent)
    bitstream = folder / "mine.bit"
    bitstream.touch()
    found = venv.evaluate("pynq", "pynq.Bitstream('mine.bit', device=object()).bitfile_name")
    assert Path(found).samefile(bitstream)
    bitstream.unlink()


def assert_tests_pass(venv, checkout, names):
    """The quick tests, on the installed package; not those that compile in an empty cache."""
    tests = checkout / "tests"
    ignored = f"--ignore={tests / 'sim' / 'test_build.py'}"
    venv.run("pytest", "-q", "--tb=short", ignored, *(tests / name for name in names))


def test_a_wheel_on_the_versions_of_the_oldest_board_image(tmp_path, checkout, detections):
    venv = Venv(tmp_path, python("3.10"))
    venv.run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
    (wheel,) = tmp_path.glob("*.whl")
    venv.run("pip", "install", f"{wheel}[notebooks]", *OLDEST)
    assert_decodes(venv, detections)
    assert_delivers_notebooks(venv)
    assert_pynq_finds_an_overlay_by_name(venv)
    venv.run("pip", "install", *OLDEST, *FOR_TESTS)
    assert_tests_pass(venv, checkout, DRIVER + PACKAGE)


def test_an_install_from_git_on_the_newest_versions(tmp_path, checkout, detections):
    venv = Venv(tmp_path)
    url = checkout.as_uri().replace("file://", "git+file://localhost")  # an old pip wants a host
    venv.run("pip", "install", f"pynq-yolobox[sim] @ {url}")
    assert_decodes(venv, detections)
    venv.run("pip", "install", "--upgrade", "pynq", *FOR_TESTS)
    venv.run("pynq", "get-notebooks", "yolobox", "--ignore-overlays")
    assert list(venv.home.glob("pynq-notebooks/yolobox/1_*.ipynb"))
    # pynq's own dependencies ask for NumPy 1, so pip installs NumPy 2 only when it is told to.
    venv.run("pip", "install", "--upgrade", "--no-deps", "numpy>=2")
    assert int(venv.version("pynq").split(".")[0]) >= 4
    assert_tests_pass(venv, checkout, DRIVER + PACKAGE)
