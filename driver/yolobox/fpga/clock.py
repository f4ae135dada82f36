"""PL clock 0 of a real board: the rate that it runs at, and the rate that a design expects."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from ..errors import DeviceError
from .pynq_api import Clocks

# Where a .hwh gives the rate on each family: as Vivado achieved it, else as it was asked for.
_RATE_PARAMETERS = (
    "PSU__CRL_APB__PL0_REF_CTRL__ACT_FREQMHZ",
    "PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ",
    "PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ",
    "PCW_FPGA0_PERIPHERAL_FREQMHZ",
)


def check(bitstream: str) -> str:
    """Say what the clock runs at. Raise if that is over 1 % from what `bitstream` was timed for."""
    try:
        actual = float(Clocks.fclk0_mhz)
        root = ElementTree.parse(Path(bitstream).with_suffix(".hwh"))
    except Exception as error:  # pynq lets through whatever the OS raises
        raise DeviceError(f"cannot check PL clock 0: {error}") from error
    values = {each.get("NAME"): each.get("VALUE", "") for each in root.iter("PARAMETER")}
    timed = next((float(values[name]) for name in _RATE_PARAMETERS if name in values), None)
    report = f"PL clock 0 runs at {actual:.2f} MHz"
    if timed and abs(actual / timed - 1) > 0.01:
        raise DeviceError(
            f"{report}, but {bitstream} was timed for {timed:g} MHz: "
            f"set pynq.Clocks.fclk0_mhz = {timed:g} after loading it"
        )
    return report
