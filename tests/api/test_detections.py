import numpy as np
import pytest

import yolobox as yb
from yolobox.media.drawing import draw

NAMES = ("<b>cat</b> & co", "dog\x1b[2J")


def detections(count=3, names=NAMES):
    xyxy = np.arange(4 * count, dtype=np.float32).reshape(count, 4)
    confidence = np.linspace(0.75, 0.25, count, dtype=np.float32)
    return yb.Detections(xyxy, confidence, np.arange(count, dtype=np.int32) % 2, names)


@pytest.mark.parametrize(
    ("index", "rows"),
    [
        (1, [1]),
        (np.int64(-1), [2]),
        (slice(1, None), [1, 2]),
        ([2, 0], [2, 0]),
        ([], []),
        (np.array([True, False, True]), [0, 2]),
    ],
)
def test_indexing_selects_rows(index, rows):
    found = detections()
    assert len(found[index]) == len(rows)
    np.testing.assert_array_equal(found[index].xyxy, found.xyxy[rows])
    np.testing.assert_array_equal(found[index].confidence, found.confidence[rows])
    assert found[index].labels == [NAMES[row % 2] for row in rows]


@pytest.mark.parametrize("index", [3, [True, False], (0, 1), None])
def test_a_wrong_index(index):
    with pytest.raises(IndexError):
        detections()[index]


def test_iteration():
    rows = [(xyxy.tolist(), confidence, class_id) for xyxy, confidence, class_id in detections(2)]
    assert rows == [([0, 1, 2, 3], 0.75, 0), ([4, 5, 6, 7], 0.25, 1)]


def test_repr():
    assert repr(detections(2, None)).splitlines() == [
        "Detections: 2",
        "  class  confidence   x0   y0   x1   y1",
        "  0           0.750  0.0  1.0  2.0  3.0",
        "  1           0.250  4.0  5.0  6.0  7.0",
    ]
    assert repr(detections(0)) == "Detections: 0"
    assert repr(detections(25)).endswith("and 5 more")


def test_names_stay_text():
    page = detections()._repr_html_()
    assert "<td>&lt;b&gt;cat&lt;/b&gt; &amp; co</td>" in page and "<b>" not in page
    assert r"dog\x1b[2J" in repr(detections())


def drawn(boxes, size=200, name="cat"):
    """Which pixels of a black photo are painted."""
    found = detections(len(boxes), (name, name))
    found.xyxy[:] = boxes
    photo = np.zeros((size, size, 3), np.uint8)
    picture = draw(photo, found)
    assert not photo.any()
    return picture.any(axis=2)


def test_a_box_is_drawn_at_its_corners_with_a_label_above():
    painted = drawn([[50, 60, 150, 180]])
    assert painted[60:181, [50, 150]].all() and painted[[60, 180], 50:151].all()
    assert not painted[65:175, 55:145].any() and not painted[181:].any()
    assert painted[50:60, 50:80].mean() > 0.5


def test_labels_grow_with_the_photo():
    small, large = (drawn([[0, s // 2, s, s]], s)[: s // 2].any(axis=1).sum() for s in (400, 2000))
    assert large > 3 * small


def test_boxes_that_are_not_on_the_photo():
    assert not drawn([[np.nan] * 4, [300, 0, 400, 50], [90, 90, 10, 10]]).any()
    assert drawn([[-np.inf, -1e30, np.inf, 1e30]])[-1].all()


def test_a_name_that_the_font_lacks_becomes_its_number():
    box = [[50, 60, 150, 180]]
    np.testing.assert_array_equal(drawn(box, name="\U00020001"), drawn(box, name="0"))
