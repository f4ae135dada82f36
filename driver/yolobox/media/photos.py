"""Picture files to and from RGB arrays, through Pillow."""

from __future__ import annotations

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ParamError
from ..spec import MAX_IMAGE_SIDE, Array
from ..support import checks
from ..support.files import FilePath, reading
from ..support.images import rgb
from ..support.optional import require

_JPEG_QUALITY = 92  # At a lower quality, thin coloured lines and small labels smear.
_ORIENTATION = 0x0112  # This EXIF tag says how to turn the picture. Its value 1 is upright.
# Pillow knows these formats too, but in a folder of photos they are data, documents or video.
_NOT_PHOTOS = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "PALM", "PDF", "WMF"}
# Pillow may have no reader for these, and then such a photo is reported and not passed over.
_NEWER_SUFFIXES = {".avif", ".heic", ".heif", ".jxl"}
_WITH_SIGNATURE = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "PPM")


def is_photo(path: Path) -> bool:
    """Whether a file has a photo's ending or, with an unknown ending, a photo's first bytes."""
    suffix = path.suffix.lower()
    if name := require("PIL.Image", "reading a photo").registered_extensions().get(suffix):
        return name not in _NOT_PHOTOS
    with suppress(ParamError), _opened(path, _WITH_SIGNATURE):
        return True
    return suffix in _NEWER_SUFFIXES


def read_photo(path: FilePath) -> Array:
    """The photo as uint8 [H, W, 3], turned as its EXIF data says. Alpha is dropped."""
    with _opened(path) as image:
        if max(image.size) > MAX_IMAGE_SIDE:
            raise ValueError(f"a side is longer than {MAX_IMAGE_SIDE} pixels")
        checks.tensor_size("as RGB it", 3 * image.width * image.height)
        image.load()
        if image.getexif().get(_ORIENTATION, 1) != 1:
            # Pillow would write these anew for the turned picture, and fail on any malformed tag.
            for key in ("exif", "Raw profile type exif"):
                image.info.pop(key, None)
            image = require("PIL.ImageOps", "reading a photo").exif_transpose(image)
    return np.ascontiguousarray(rgb(f"photo {path}", image))


@contextmanager
def _opened(path: FilePath, formats: tuple[str, ...] | None = None) -> Iterator[Any]:
    """A PIL image whose pixels have not been read yet. Any fault in the block is the file's."""
    pillow = require("PIL.Image", "reading a photo")
    with reading("photo", path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # Odd metadata does no harm.
        # Pillow's limit on pixels is lower than ours, and lower than what some phones take.
        limit, pillow.MAX_IMAGE_PIXELS = pillow.MAX_IMAGE_PIXELS, None
        try:
            yield pillow.open(file, formats=formats)
        except pillow.UnidentifiedImageError as error:
            raise ParamError(f"{path} is not a picture that Pillow reads, or is cut off") from error
        except MemoryError:
            raise
        except Exception as error:  # Pillow's readers raise every kind for a damaged file.
            raise ParamError(f"cannot read photo {path}: {error}") from error
        finally:
            pillow.MAX_IMAGE_PIXELS = limit


def picture_format(path: FilePath) -> str:
    """Pillow's name for the format that a file's ending asks for."""
    pillow = require("PIL.Image", "drawing")
    name = pillow.registered_extensions().get(Path(path).suffix.lower())
    if name not in pillow.SAVE:
        raise ParamError(f"cannot write {path}: its name must end as a picture's does, say .jpg")
    return str(name)


def encode_picture(picture: Array, path: FilePath) -> bytes:
    """The picture's bytes in the format that the ending of `path` asks for."""
    name = picture_format(path)
    options = {"quality": _JPEG_QUALITY, "subsampling": 0} if name == "JPEG" else {}
    file = io.BytesIO()
    try:
        require("PIL.Image", "drawing").fromarray(picture).save(file, name, **options)
    except (OSError, RuntimeError, ValueError, struct.error) as error:
        raise ParamError(f"cannot write {path}: {error}") from error
    return file.getvalue()
