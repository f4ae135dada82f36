"""pip finds versions for our extras in a new environment, alone and beside common packages."""

import configparser
import json

import pytest

from accuracy import ROOT
from install.environments import Venv, copy_checkout

pytestmark = pytest.mark.slow

NEIGHBOURS = ["pandas", "opencv-python-headless"]  # their newest releases need NumPy 2


def all_extras():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "setup.cfg", "utf-8")
    return ",".join(metadata["options.extras_require"])


# Versions that suit all the extras suit any of them. But pip's search depends on what it meets
# first, so the small sets are tried too.
@pytest.mark.parametrize(
    ("extras", "others"),
    [("sim,detect", []), ("sim", NEIGHBOURS), (all_extras(), NEIGHBOURS)],
    ids=["sim,detect", "sim beside others", "all beside others"],
)
def test_the_extras_resolve(tmp_path, extras, others):
    venv, report = Venv(tmp_path), tmp_path / "report.json"
    ours = f"{copy_checkout(tmp_path / 'checkout')}[{extras}]"
    printed = venv.run("pip", "install", "--dry-run", "--report", report, ours, *others)
    assert "multiple versions of pynq " not in printed
    names = {each["metadata"]["name"] for each in json.loads(report.read_bytes())["install"]}
    assert {"pynq-yolobox", "pynq", *others} <= names and "opencv-python" not in names
