"""Write the hardware interface as C++ headers and SystemVerilog packages: `make generate`."""

from __future__ import annotations

import argparse
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import bitfields, control, resize, tables, yolo_box

_NOTICE = "// Generated from driver/yolobox/hw by `make generate`. Do not edit.\n"


class Table(NamedTuple):
    width: int
    values: list[int]


class Interface(NamedTuple):
    """What one header, and the package of the same name, hold."""

    constants: Mapping[str, int]
    offsets: Mapping[str, int]
    records: Mapping[str, list[bitfields.BitField]]
    tables: Mapping[str, Table]


def _dtype_fields(dtype: np.dtype[np.void], skip: str = "") -> list[bitfields.BitField]:
    assert dtype.fields is not None
    return [
        bitfields.BitField(name, 8 * field[1], 8 * field[0].itemsize, False, "")
        for name, field in dtype.fields.items()
        if name != skip
    ]


def _segments(segments: tables.Segments, base_bits: int, slope_bits: int) -> Table:
    """Each entry is slope << base_bits | base."""
    return Table(base_bits + slope_bits, (segments.slope << base_bits | segments.base).tolist())


def _interfaces() -> dict[str, Interface]:
    shared = Interface(
        constants={
            "MAGIC": control.MAGIC,
            **{f"KERNEL_{kernel.name}": kernel for kernel in control.KernelId},
            **{f"STATUS_{name}": flag for name, flag in control.Status.__members__.items()},
            **{f"AP_{name}": flag for name, flag in control.ApCtrl.__members__.items()},
        },
        offsets={register.name: register for register in control.Control},
        records={"trailer": _dtype_fields(control.TRAILER)},
        tables={},
    )
    names = """INTERFACE_VERSION ADDRESS_BITS PLANE_CELLS SLOTS SLOT_WORDS SLOT_ANCHORS JOB_IMAGES
        QUEUE_DEPTH LOG_FRACTION LOG_BITS COST_OF_ZERO WEIGHT_FRACTION POSITION_FRACTION"""
    decode = Interface(
        constants={
            **{name: getattr(yolo_box, name) for name in names.split()},
            "MANTISSA_FRACTION": tables.MANTISSA_FRACTION,
        },
        offsets={
            **{name.upper(): offset for name, offset in yolo_box.REGISTERS.items()},
            **{name.upper(): window.offset for name, window in yolo_box.WINDOWS.items()},
        },
        records={
            "slot": bitfields.layout(yolo_box.Slot),
            "record_head": _dtype_fields(yolo_box.RECORD, skip="box"),
        },
        tables={
            "SOFTPLUS": _segments(tables.SOFTPLUS, yolo_box.LOG_FRACTION + 1, 12),
            "EXP2": _segments(tables.EXP2, tables.MANTISSA_FRACTION, 13),
            "CUTOFF": Table(8, tables.CUTOFF.tolist()),
        },
    )
    resizer = Interface(
        constants=resize.CONSTANTS,
        offsets={name.upper(): offset for name, offset in resize.REGISTERS.items()},
        records={name: bitfields.layout(record) for name, record in resize.RECORDS.items()},
        tables={},
    )
    return {"yb_interface": shared, "yolo_box_interface": decode, "resize_interface": resizer}


def _wrapped(items: Iterable[str]) -> str:
    return textwrap.fill(", ".join(items), 100, initial_indent="    ", subsequent_indent="    ")


def _remark(field: bitfields.BitField) -> str:
    return f"  // {field.doc}" if field.doc else ""


def _systemverilog(name: str, interface: Interface) -> str:
    lines = [f"package {name}_pkg;", "  // No one module needs every constant."]
    lines += ["  // verilator lint_off UNUSEDPARAM"]
    lines += [f"  localparam int {k} = {int(v)};" for k, v in interface.constants.items()]
    lines += [f"  localparam int {k}_OFFSET = 'h{int(v):x};" for k, v in interface.offsets.items()]
    lines += ["  // verilator lint_on UNUSEDPARAM"]
    for record, fields in interface.records.items():
        lines += ["", "  typedef struct packed {"]
        for field in reversed(fields):
            kind = "logic signed" if field.signed else "logic"
            bounds = f" [{field.width - 1}:0]" if field.width > 1 else ""
            lines += [f"    {kind}{bounds} {field.name};{_remark(field)}"]
        lines += [f"  }} {record}_t;"]
    for table, (width, values) in interface.tables.items():
        lines += ["", f"  localparam logic [{width - 1}:0] {table}[{len(values)}] = '{{"]
        lines += [_wrapped(f"{width}'h{value:x}" for value in values), "  };"]
    return _NOTICE + "\n".join([*lines, "endpackage\n"])


def _cpp(name: str, interface: Interface) -> str:
    prefix = name.removesuffix("_interface").upper()
    lines = ["#pragma once", "", "#include <ap_int.h>", "", "// Macros, since pragmas name them."]
    lines += [f"#define {prefix}_{k}_OFFSET 0x{int(v):x}" for k, v in interface.offsets.items()]
    lines += ["", "namespace yb {", ""]
    lines += [f"constexpr int {k} = {int(v)};" for k, v in interface.constants.items()]
    for record, fields in interface.records.items():
        lines += ["", *_cpp_struct(record.title().replace("_", ""), fields)]
    for table, (width, values) in interface.tables.items():
        lines += ["", f"constexpr unsigned long long {table}[{len(values)}] = {{  // {width} bits"]
        lines += [_wrapped(f"0x{value:x}" for value in values), "};"]
    return _NOTICE + "\n".join([*lines, "", "}  // namespace yb\n"])


def _cpp_struct(name: str, fields: list[bitfields.BitField]) -> list[str]:
    whole = f"ap_uint<{sum(field.width for field in fields)}>"
    ranges = {f.name: f"bits.range({f.offset + f.width - 1}, {f.offset})" for f in fields}
    return [
        f"struct {name} {{",
        *(f"  ap_{'' if f.signed else 'u'}int<{f.width}> {f.name};{_remark(f)}" for f in fields),
        "",
        f"  void unpack({whole} bits) {{",
        *(f"    {field} = {part};" for field, part in ranges.items()),
        "  }",
        "",
        f"  {whole} pack() const {{",
        f"    {whole} bits = 0;",
        *(f"    {part} = {field};" for field, part in ranges.items()),
        "    return bits;",
        "  }",
        "};",
    ]


def generated_files() -> dict[str, str]:
    """The text of each generated file, by its path in a checkout."""
    files = {}
    for name, interface in _interfaces().items():
        folder = "common" if name == "yb_interface" else name.removesuffix("_interface")
        files[f"hls/{folder}/{name}.hpp"] = _cpp(name, interface)
        files[f"vivado/rtl/{folder}/{name}_pkg.sv"] = _systemverilog(name, interface)
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    checkout = parser.parse_args().checkout
    for path, text in generated_files().items():
        (checkout / path).write_text(text)


if __name__ == "__main__":
    main()
