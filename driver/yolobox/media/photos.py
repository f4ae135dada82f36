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

_JPEG_QUALITY = 92  # lower, and thin coloured lines and small labels smear


def read_photo(path: FilePath) -> Array:
    """uint8 [H, W, 3], turned as its EXIF data says. Alpha is dropped."""
    pillow = require("PIL.Image", "reading a photo")
    with reading("photo", path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of large pictures and odd metadata, which do no harm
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
    """The bytes of a file of that name."""
    name = picture_format(path)
    options = {"quality": _JPEG_QUALITY, "subsampling": 0} if name == "JPEG" else {}
    file = io.BytesIO()
    try:
        require("PIL.Image", "drawing").fromarray(picture).save(file, name, **options)
    except (OSError, ValueError) as error:
        raise ParamError(f"cannot write {path}: {error}") from error
    return file.getvalue()
