"""What `decode` and `detect` share: their options, and the result for one image."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping, Sequence

from .. import boards, places
from ..detections import Detections, text_table
from ..models.model import Model
from ..ops.postprocess import Postprocessor
from ..profiling import Profile, profile
from ..spec import Array
from ..support import checks
from ..support.files import read_names
from ..support.text import printable

Work = Mapping[str, Profile]  # It has an entry for each kernel that was simulated.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--place",
        metavar="P",
        help="cpu, fpga:N, sim or sim:BOARD (default: $YOLOBOX_PLACE, else the board, else cpu)",
    )
    parser.add_argument(
        "--conf",
        type=float,
        default=0.25,
        metavar="T",
        help="threshold of both confidence and score, 0 to 1 (default: %(default)s)",
    )
    parser.add_argument(
        "--letterbox", action="store_true", help="the network sees the photo padded, not stretched"
    )
    parser.add_argument("--no-clip", action="store_true", help="let boxes reach past the photo")
    parser.add_argument("--names", metavar="FILE", help="class names, one to a line")
    parser.add_argument("--json", action="store_true", help="print one JSON object an image")
    parser.add_argument(
        "--out", metavar="PATH", help="draw the boxes into this picture file, or into this folder"
    )


def as_fed(model: Model, args: argparse.Namespace) -> Model:
    """The model with --letterbox among its options, which a recording keeps."""
    return model._replace(options={**model.options, "letterbox": True}) if args.letterbox else model


def postprocessor(model: Model, args: argparse.Namespace) -> Postprocessor:
    conf = checks.real("--conf", args.conf, 0, 1)
    return Postprocessor(
        model.heads,
        model.class_num,
        conf_thresh=conf,
        score_threshold=conf,
        nms_top_k=-1,
        keep_top_k=-1,
        clip_bbox=not args.no_clip,
        place=args.place,
        class_names=None if args.names is None else read_names(args.names, model.class_num),
        **model.options,
    )


def find(
    post: Postprocessor, title: str, tensors: Sequence[Array], size: Array, as_json: bool
) -> tuple[Detections, str]:
    """One image's detections, and the text to print for them and for the work that they took."""
    with profile() as decoding:
        (found,) = post(tensors, size)
    work = {} if decoding.cycles is None else {"yolo_box": decoding}
    return found, report(title, found, post.place, work, as_json)


def report(title: str, found: Detections, place: places.Place, work: Work, as_json: bool) -> str:
    return (_json if as_json else _text)(title, found, place, work)


def _cycles(work: Work) -> int | None:
    return sum(each.cycles or 0 for each in work.values()) if work else None


def _json(title: str, found: Detections, place: places.Place, work: Work) -> str:
    result = {"image": title, "place": str(place), "cycles": _cycles(work)}
    return json.dumps({**result, "detections": found.to_dicts()})


def _text(title: str, found: Detections, place: places.Place, work: Work) -> str:
    count = f"{len(found)} detection{'' if len(found) == 1 else 's'}"
    lines = [f"{printable(title)}: {count} on {place}", *text_table(found)]
    if isinstance(place, places.SimPlace) and work:
        board = boards.load(place.board)
        seconds = sum(
            board.projected_seconds(each.cycles or 0, each.bytes_in + each.bytes_out)
            for each in work.values()
        )
        lines.append(
            f"  {_cycles(work):,} cycles (simulated); "
            f"{seconds * 1000:.3f} ms of fabric time at {board.clock_mhz} MHz (projected)"
        )
        if len(work) > 1:
            shares = (f"{each.cycles:,} in {name}" for name, each in work.items())
            lines.append(f"  of those cycles, {' and '.join(shares)}")
    return "\n".join(lines)
