"""Build a board's bitstream with Vivado, and put it in overlay/: `make overlay`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import build_hls
import vendor_files
import vendor_tools
from vendor_files import BuildError
from vendor_tools import ROOT, run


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


def build(options: argparse.Namespace) -> None:
    """A failure leaves overlay/ as it was."""
    board = vendor_tools.parse_board(options.board, options.profile)
    mhz = vendor_tools.parse_clock(options.clock_mhz, board)
    route = options.kernels.lower() or "rtl"
    if route not in ("rtl", "hls"):
        raise BuildError(f"KERNELS must be rtl or hls, not {route!r}")
    vivado = vendor_tools.vivado_launcher()
    hls = vendor_tools.hls_launcher() if route == "hls" else None
    kernels = vendor_tools.kernels()
    settings = vendor_tools.settings(board, mhz)
    settings |= {"KERNELS": route, "REFERENCE_MHZ": vendor_files.REFERENCE_MHZ}

    folder = ROOT / "build/overlay" / f"{board.name}-{route}"
    with vendor_tools.empty_folder(folder, board):
        if hls:
            (folder / "hls").mkdir()
            for kernel in kernels:
                build_hls.build_ip(hls, kernel, board, mhz, folder / "hls", cosim=False)

        # The .hwh is ready within minutes, so it is checked before the hour of implementation.
        run(vivado, "vivado/design.tcl", folder / "design.log", settings)
        written = folder / "vivado/yolobox.gen/sources_1/bd/yolobox/hw_handoff/yolobox.hwh"
        hwh = vendor_files.handoff(written, board, kernels)

        run(vivado, "vivado/implement.tcl", folder / "implement.log", settings)
        results = folder / "vivado/yolobox.runs/impl_1"
        vendor_files.check_timing(results / "yolobox_wrapper_timing_summary_routed.rpt")
        target = ROOT / "overlay" / f"{board.name}.bit"
        publish((results / "yolobox_wrapper.bit").read_bytes(), hwh, target)
    print(f"wrote {target} and its .hwh: timing is met at {mhz:g} MHz")


if __name__ == "__main__":
    sys.exit(vendor_tools.main("overlay", ["board", "kernels", "profile", "clock-mhz"], build))
