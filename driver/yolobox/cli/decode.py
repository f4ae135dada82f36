"""`yolobox decode`."""

from __future__ import annotations

import argparse

from ..errors import ParamError
from ..media.photos import read_photo
from ..models import recording
from ..spec import Array
from . import frames, outputs, progress
from .sources import Source

HELP = "Find the detections in a recording of a network's raw heads."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("heads", metavar="HEADS.npz", help="as `detect --record` writes it")
    frames.add_arguments(parser)
    parser.add_argument(
        "--photo",
        action="append",
        default=[],
        metavar="FILE",
        help="the photo that --out draws on; give it once for each image of the recording",
    )


def run(args: argparse.Namespace) -> None:
    if bool(args.photo) != (args.out is not None):
        raise ParamError("--out and --photo go together: the boxes are drawn on the photo")
    model, tensors, sizes = recording.load(args.heads)
    pictures = outputs.plan_drawings(args.out, [Source(path) for path in args.photo])
    outputs.refuse_clashes(pictures, [args.heads, args.names, *args.photo])
    photos = _photos(args.photo, sizes) if pictures else []
    post = frames.postprocessor(frames.as_fed(model, args), args)
    with progress.bar(len(sizes)) as done:
        for index, size in enumerate(sizes):
            title = args.heads if len(sizes) == 1 else f"{args.heads}[{index}]"
            heads = [x[index : index + 1] for x in tensors]
            found, text = frames.find(post, title, heads, size, args.json)
            if pictures:
                outputs.write_picture(pictures[index], photos[index], found)
            done(text)


def _photos(paths: list[str], sizes: Array) -> list[Array]:
    if len(paths) != len(sizes):
        raise ParamError(f"give one --photo for each image: {len(sizes)}, not {len(paths)}")
    photos = [read_photo(path) for path in paths]
    for path, photo, (height, width) in zip(paths, photos, sizes.tolist(), strict=True):
        if photo.shape[:2] != (height, width):
            raise ParamError(
                f"photo {path} is {photo.shape[1]}x{photo.shape[0]}, "
                f"but the heads were recorded on one of {width}x{height}"
            )
    return photos
