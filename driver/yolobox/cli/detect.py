"""`yolobox detect`."""

from __future__ import annotations

import argparse
import functools
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from ..detections import Detections
from ..detector.darknet import Backbone
from ..errors import ParamError
from ..media import video
from ..media.drawing import draw
from ..models import recording
from ..models.darknet import read_cfg
from ..ops.postprocess import Postprocessor
from ..spec import Array
from . import options, outputs, progress, reports
from .detector import Detector
from .sources import Source, Sources

HELP = "Find objects in photos or video: OpenCV runs a Darknet network, and yolobox does the rest."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "photos", nargs="+", metavar="PHOTO", help="or a folder of them, or a video"
    )
    parser.add_argument("--cfg", required=True, metavar="FILE", help="the network's Darknet cfg")
    parser.add_argument("--weights", required=True, metavar="FILE", help="its weights")
    options.add_arguments(parser)
    parser.add_argument(
        "--size", type=_size, metavar="WxH", help="the network's input size (default: the cfg's)"
    )
    parser.add_argument(
        "--record", metavar="PATH", help="save the raw heads in this .npz file, or in this folder"
    )


def run(args: argparse.Namespace) -> int:
    network = read_cfg(args.cfg, args.size)
    backbone = Backbone(network, args.weights)
    inputs = Sources(args.photos)
    paths = [source.name for source in inputs.items]
    drawings = outputs.plan_drawings(args.out, inputs.items)
    if args.record is not None and any(source.video for source in inputs.items):
        raise ParamError("--record takes photos, not video")
    records = outputs.plan("--record", args.record, paths, ".npz")
    outputs.refuse_clashes(drawings + records, [args.cfg, args.weights, args.names, *paths])
    keywords = options.NO_LIMITS | options.keywords(args, network.model.class_num)
    fed = {key: value for key, value in keywords.items() if key == "letterbox"}
    model = network.model._replace(options={**network.model.options, **fed})
    model = model._replace(options={k: v for k, v in model.options.items() if "nms" not in k})
    pictures = inputs.pictures()
    if (first := next(pictures, None)) is None:  # With nothing to read, no board is started.
        return inputs.faults
    post = Postprocessor._from_model(network.model, keywords)
    results = Detector(network, backbone, post, bool(model.options.get("letterbox"))).results(
        itertools.chain([first], pictures)
    )
    with progress.bar(inputs.count()) as done, closing(results):
        for index, group in itertools.groupby(results, lambda result: result.picture.source):
            with _canvas(inputs.items[index], drawings[index] if drawings else None) as paint:
                for (_, _, title, pixels), heads, found, work in group:
                    if records:
                        sizes = np.array([pixels.shape[:2]], np.int32)
                        data = recording.Recording(model, heads, sizes)
                        names = Path(args.cfg).stem, Path(title).name
                        outputs.write(records[index], recording.encode(data, *names))
                    paint(pixels, found)
                    done(reports.report(title, found, post.place, work, args.json))
    return inputs.faults


@contextmanager
def _canvas(source: Source, path: Path | None) -> Iterator[Callable[[Array, Detections], None]]:
    """Give a function that draws one of the source's pictures into `path`, if there is one."""
    if path is None:
        yield lambda pixels, found: None
    elif source.video is None:
        yield functools.partial(outputs.write_picture, path)
    else:
        with video.writing(path, source.video.rate) as write:
            yield lambda pixels, found: write(draw(pixels, found))


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]{0,4})[xX]([1-9][0-9]{0,4})", text.strip())
    if match is None:
        raise argparse.ArgumentTypeError(f"must be a width and a height, say 416x416, not {text!r}")
    return int(match[1]), int(match[2])
