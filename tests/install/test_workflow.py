"""The GitHub Actions workflow. Nothing here runs on GitHub."""

import re
import subprocess

import pytest

from accuracy import ROOT
from yolobox.sim import conda

WORKFLOW = ROOT / ".github/workflows/test.yml"


def test_it_runs_the_readmes_command_and_keeps_that_report():
    text = WORKFLOW.read_text()
    command, report = re.search(r"- run: (.+) JUNIT=(\S+)", text).groups()
    assert re.search(rf"^\s*{command}( +#.*)?$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert report in text.partition("upload-artifact")[2]


@pytest.mark.slow
def test_actionlint_passes_it_and_fails_a_mistake():
    def lint(text):
        program = conda.prefix("actionlint", "1.7") / "bin/actionlint"
        return subprocess.run([program, "-"], input=text, capture_output=True, text=True)

    done = lint(WORKFLOW.read_text())
    assert done.returncode == 0, done.stdout + done.stderr
    assert "runs_on" in lint(WORKFLOW.read_text().replace("runs-on", "runs_on")).stdout
