"""What `make overlay` and `make hls` share: their variables, and how they run AMD's tools."""

from __future__ import annotations

import argparse
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vendor_files import BuildError
from yolobox import boards

ROOT = Path(__file__).resolve().parents[1]
MIN_CLOCK_MHZ = 10
_HINT = "source settings64.sh from its installation (2024.1 is the reference)"


def parse_board(name: str, profile: str) -> boards.Board:
    suffixes = {"": "", "full": "", "compact": boards.COMPACT}
    if profile.lower() not in suffixes:
        raise BuildError(f"PROFILE must be full or compact, not {profile!r}")
    if name.lower() not in boards.names():
        given = f", not {name!r}" if name else ""
        raise BuildError(f"BOARD must be one of {', '.join(boards.names())}{given}")
    return boards.load(name.lower() + suffixes[profile.lower()])


def parse_clock(text: str, board: boards.Board) -> float:
    if not text:
        return board.clock_mhz
    if re.fullmatch(r"\d+(\.\d+)?", text) and MIN_CLOCK_MHZ <= float(text) <= board.max_clock_mhz:
        return float(text)
    raise BuildError(
        f"CLOCK_MHZ must be a number from {MIN_CLOCK_MHZ} to {board.max_clock_mhz} "
        f"on {board.name}, not {text!r}"
    )


def settings(board: boards.Board, mhz: float) -> dict[str, object]:
    """What every Tcl script is told."""
    return {
        "BOARD": board.name.removesuffix(boards.COMPACT),
        "PROFILE": "compact" if board.compact else "full",
        "CLOCK_MHZ": f"{mhz:g}",
    }


def vivado_launcher() -> list[str]:
    if not shutil.which("vivado"):
        raise BuildError(f"Vivado is not on PATH: {_HINT}")
    return ["vivado", "-mode", "batch", "-nojournal", "-nolog", "-notrace", "-source"]


def hls_launcher() -> list[str]:
    for command in (["vitis_hls", "-f"], ["vitis-run", "--mode", "hls", "--tcl"]):
        if shutil.which(command[0]):
            return command
    raise BuildError(f"this needs Vitis, but no vitis_hls or vitis-run is on PATH: {_HINT}")


def run(launcher: list[str], script: str, log: Path, settings: dict[str, object]) -> None:
    """Run a Tcl script in the folder of `log`. Its output goes there and to the terminal."""
    first_error = ""
    with (
        log.open("w", buffering=1) as file,
        subprocess.Popen(
            [*launcher, ROOT / script],
            cwd=log.parent,
            env=os.environ | {f"YOLOBOX_{name}": str(value) for name, value in settings.items()},
            stdin=subprocess.DEVNULL,  # or a tool that fails may wait at its prompt
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as tool,
    ):
        for line in tool.stdout or ():
            print(line, end="", flush=True)
            file.write(line)
            if line.startswith("ERROR:") and not first_error:
                first_error = line.removeprefix("ERROR:").strip()
    if tool.returncode:
        cause = first_error or f"exit status {tool.returncode}"
        raise BuildError(f"{script} failed: {cause}; see {log}")


def kernels() -> list[str]:
    """The names of all kernels."""
    names = sorted(path.stem for path in (ROOT / "vivado/rtl").glob("*/*.f"))
    if not names:
        raise BuildError("vivado/rtl holds no kernel: no NAME/NAME.f")
    return names


@contextmanager
def empty_folder(folder: Path, board: boards.Board) -> Iterator[None]:
    """Have `folder` to oneself, with nothing in it that could pass for this build's result."""
    odd = re.search(r"[^A-Za-z0-9_./+-]", str(ROOT))
    if odd:
        raise BuildError(
            f"AMD's tools fail on a path with {odd[0]!r} in it: move the checkout from {ROOT}"
        )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / f"{board.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BuildError(f"another build for {board.name} is running") from None
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir()
        yield


def main(target: str, variables: list[str], build: Callable[[argparse.Namespace], None]) -> int:
    """Call `build` with the variables of a make target, and give the exit status."""
    parser = argparse.ArgumentParser(description=f"What `make {target}` runs.")
    for name in variables:
        parser.add_argument(f"--{name}", default="", type=str.strip)
    try:
        build(parser.parse_args())
    except (BuildError, OSError) as error:
        print(f"make {target}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"make {target}: interrupted", file=sys.stderr)
        return 130
    return 0
