import subprocess

import pytest

from cpu import toolchain
from cpu.remote import Remote
from yolobox.cpu import native
from yolobox.native import extension

FOREIGN = {"armv7": "NEON", "aarch64": "NEON", "portable": "portable"}
LOCAL = {"NumPy": None} | {each.name: each for each in (extension.variants() if extension else [])}


def _runner_fixture(target):
    """A fixture for each target, so that a build is tried once, and only if a test asks for it."""

    @pytest.fixture(scope="session", name=f"{target}_runner")
    def runner(tmp_path_factory):
        command = toolchain.runner_command(target, tmp_path_factory.mktemp(target))
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            remote = Remote(process)
            assert remote.name == FOREIGN[target]
            yield remote

    return runner


_armv7, _aarch64, _portable = map(_runner_fixture, FOREIGN)


@pytest.fixture(params=LOCAL)
def local(request, monkeypatch):
    """The CPU place runs on each implementation that this machine has."""
    monkeypatch.setattr(native, "active", LOCAL[request.param])
    return request.param


@pytest.fixture(params=[*LOCAL, *(pytest.param(name, marks=pytest.mark.slow) for name in FOREIGN)])
def implementation(request, monkeypatch):
    """The CPU place runs on each of those, and on each foreign build."""
    name = request.param
    kernels = LOCAL[name] if name in LOCAL else request.getfixturevalue(f"{name}_runner")
    monkeypatch.setattr(native, "active", kernels)
    return name
