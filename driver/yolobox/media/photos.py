"""Picture files to and from RGB arrays, through Pillow."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np

from ..errors import ParamError
from ..spec import MAX_IMAGE_SIDE, Array
from ..support.files import FilePath, reading
from ..support.images import rgb
from ..support.optional import require

_JPEG_QUALITY = 92  # At a lower quality, thin coloured lines and small labels smear.
# Pillow knows these endings too, but in a folder of photos they are data, documents or video.
_NOT_PHOTOS = {None, "BUFR", "EPS", "GRIB", "HDF5", "MPEG", "PALM", "PDF", "WMF"}


def is_photo(path: Path) -> bool:
    """Whether a file is not hidden, and has the ending of a format that Pillow reads."""
    formats = require("PIL.Image", "reading a photo").registered_extensions()
    return formats.get(path.suffix.lower()) not in _NOT_PHOTOS and not path.name.startswith(".")


def read_photo(path: FilePath) -> Array:
    """The photo as uint8 [H, W, 3], turned as its EXIF data says. Alpha is dropped."""
    pillow = require("PIL.Image", "reading a photo")
    with reading("photo", path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Large pictures and odd metadata do no harm.
        try:
            with pillow.open(file) as image:
                if max(image.size) > MAX_IMAGE_SIDE:
                    raise ValueError(f"a side is longer than {MAX_IMAGE_SIDE} pixels")
                upright = require("PIL.ImageOps", "reading a photo").exif_transpose(image)
        except pillow.UnidentifiedImageError as error:
            raise ParamError(f"{path} is not a picture, or is cut off") from error
        except (OSError, SyntaxError, ValueError, pillow.DecompressionBombError) as error:
            raise ParamError(f"cannot read photo {path}: {error}") from error
    return np.ascontiguousarray(rgb(f"photo {path}", upright))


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
    except (OSError, ValueError) as error:
        raise ParamError(f"cannot write {path}: {error}") from error
    return file.getvalue()
