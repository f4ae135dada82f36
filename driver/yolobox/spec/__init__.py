"""Checked, frozen descriptions of work: what the ops hand to a back end, and what comes back."""

from ..support.checks import Array as Array
from .head import BOX_FIELDS as BOX_FIELDS
from .head import MAX_IMAGE_SIDE as MAX_IMAGE_SIDE
from .head import Candidates as Candidates
from .head import HeadSpec as HeadSpec
from .head import Layout as Layout
