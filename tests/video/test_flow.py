import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.video.flow import Flow
from tests.support.scenes import texture

FLOW = Flow((1280, 720))
WALL = (128 + 2 * texture(3, FLOW.size[::-1])).astype(np.uint8)
BOXES = np.array([[200.0, 200, 300, 450], [900, 100, 980, 300]])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(-8, 8), st.floats(-8, 8))
def test_a_pan_moves_the_boxes_and_the_camera_alike(across, down):
    motion = np.column_stack([np.eye(2), np.array([across, down]) * FLOW.scale])
    after = cv2.warpAffine(WALL, motion, FLOW.size, borderMode=cv2.BORDER_REFLECT)
    np.testing.assert_allclose(FLOW.carry(WALL, after, BOXES), BOXES + [across, down] * 2, atol=0.5)
    np.testing.assert_allclose(FLOW.camera_motion(WALL, after, BOXES), [[1, 0, across], [0, 1, down]], atol=0.5)


def test_nothing_to_follow_means_no_motion():
    blank, outside = np.zeros_like(WALL), BOXES + 5000
    assert FLOW.camera_motion(blank, blank, BOXES) is None
    assert FLOW.camera_motion(WALL, WALL, np.array([[0, 0, 1280, 720]])) is None
    np.testing.assert_array_equal(FLOW.carry(blank, blank, BOXES), BOXES)
    np.testing.assert_array_equal(FLOW.carry(WALL, WALL, outside), outside)
