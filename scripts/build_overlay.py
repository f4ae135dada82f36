"""Build a board's bitstream with Vivado, and put it in overlay/: `make overlay`."""

from __future__ import annotations

import argparse
import fcntl
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import vendor_files
from vendor_files import BuildError
from yolobox import boards

ROOT = Path(__file__).resolve().parents[1]
MIN_CLOCK_MHZ = 10
_HINT = "source settings64.sh from its installation (2024.1 is the reference)"


def parse_board(name: str) -> boards.Board:
    if name.lower() not in boards.names():
        given = f", not {name!r}" if name else ""
        raise BuildError(f"BOARD must be one of {', '.join(boards.names())}{given}")
    return boards.load(name.lower())


def parse_clock(text: str, board: boards.Board) -> float:
    if not text:
        return board.clock_mhz
    if re.fullmatch(r"\d+(\.\d+)?", text) and MIN_CLOCK_MHZ <= float(text) <= board.max_clock_mhz:
        return float(text)
    raise BuildError(
        f"CLOCK_MHZ must be a number from {MIN_CLOCK_MHZ} to {board.max_clock_mhz} "
        f"on {board.name}, not {text!r}"
    )


def vivado_launcher() -> list[str]:
    if not shutil.which("vivado"):
        raise BuildError(f"Vivado is not on PATH: {_HINT}")
    return ["vivado", "-mode", "batch", "-nojournal", "-nolog", "-notrace", "-source"]


def hls_launcher() -> list[str]:
    for command in (["vitis_hls", "-f"], ["vitis-run", "--mode", "hls", "--tcl"]):
        if shutil.which(command[0]):
            return command
    raise BuildError(f"KERNELS=hls needs Vitis, but no vitis_hls or vitis-run is on PATH: {_HINT}")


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


def build_ip(launcher: list[str], kernel: str, folder: Path, settings: dict[str, object]) -> None:
    log = folder / f"{kernel}.log"
    run(launcher, "hls/build.tcl", log, settings | {"KERNEL": kernel})
    vendor_files.check_loops(log)
    vendor_files.check_clock(log)
    header = folder / kernel / f"solution/impl/misc/drivers/{kernel}_v1_0/src/x{kernel}_hw.h"
    vendor_files.check_registers(kernel, ROOT / f"hls/{kernel}/{kernel}_interface.hpp", header)


def publish(bitstream: bytes, hwh: bytes, target: Path) -> None:
    """Replace the pair so that, cut off at any point, no .bit is partial or has another's .hwh."""
    files = {target.with_suffix(".hwh"): hwh, target: bitstream}
    drafts = {path: path.with_name(f".{path.name}.part") for path in files}
    try:
        for path, data in files.items():
            drafts[path].write_bytes(data)
        target.unlink(missing_ok=True)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def build(board: boards.Board, route: str, mhz: float) -> Path:
    """Returns the new bitstream. A failure leaves overlay/ as it was."""
    if route not in ("rtl", "hls"):
        raise BuildError(f"KERNELS must be rtl or hls, not {route!r}")
    odd = re.search(r"[^A-Za-z0-9_./+-]", str(ROOT))
    if odd:
        raise BuildError(
            f"AMD's tools fail on a path with {odd[0]!r} in it: move the checkout from {ROOT}"
        )
    vivado = vivado_launcher()
    hls = hls_launcher() if route == "hls" else None
    kernels = sorted(path.stem for path in (ROOT / "vivado/rtl").glob("*/*.f"))
    if not kernels:
        raise BuildError("vivado/rtl holds no kernel: no NAME/NAME.f")
    settings: dict[str, object] = {
        "BOARD": board.name,
        "KERNELS": route,
        "CLOCK_MHZ": f"{mhz:g}",
        "REFERENCE_MHZ": vendor_files.REFERENCE_MHZ,
    }

    folder = ROOT / "build/overlay" / f"{board.name}-{route}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (folder.parent / f"{board.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BuildError(f"another build for {board.name} is running") from None
        if folder.exists():
            shutil.rmtree(folder)  # so that nothing of an earlier build can pass for this one's
        folder.mkdir()

        if hls:
            (folder / "hls").mkdir()
            for kernel in kernels:
                jobs = folder / f"hls/{kernel}.jobs"
                importlib.import_module("vendor.jobs").write(kernel, board.bus_bytes, jobs)
                build_ip(hls, kernel, folder / "hls", settings | {"JOBS": jobs})

        # The .hwh is ready within minutes, so it is checked before the hour of implementation.
        run(vivado, "vivado/design.tcl", folder / "design.log", settings)
        written = folder / "vivado/yolobox.gen/sources_1/bd/yolobox/hw_handoff/yolobox.hwh"
        hwh = vendor_files.handoff(written, board, kernels)

        run(vivado, "vivado/implement.tcl", folder / "implement.log", settings)
        results = folder / "vivado/yolobox.runs/impl_1"
        vendor_files.check_timing(results / "yolobox_wrapper_timing_summary_routed.rpt")
        target = ROOT / "overlay" / board.bitstream.name
        publish((results / "yolobox_wrapper.bit").read_bytes(), hwh, target)
    return target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--board", "--kernels", "--clock-mhz"):
        parser.add_argument(option, default="", type=str.strip)
    options = parser.parse_args()
    sys.path.insert(1, str(ROOT / "tests"))  # the C testbenches' jobs are made there
    try:
        board = parse_board(options.board)
        mhz = parse_clock(options.clock_mhz, board)
        target = build(board, options.kernels.lower() or "rtl", mhz)
    except (BuildError, OSError) as error:
        print(f"make overlay: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("make overlay: interrupted", file=sys.stderr)
        return 130
    print(f"wrote {target} and its .hwh: timing is met at {mhz:g} MHz")
    return 0


if __name__ == "__main__":
    sys.exit(main())
