"""The track decoder's part in matching, with a decoder whose answers are known."""

import numpy as np
import pytest

from edgetrack import Tracker
from edgetrack.pipeline.match import match
from edgetrack.runtime import postprocess, track_queries
from edgetrack.runtime.card import ModelCard
from edgetrack.runtime.preprocess import Letterbox

PICTURE = np.full((128, 256, 3), 100, np.uint8)
LETTERBOX = Letterbox((256, 128), (256, 128))


def detections(centres, ask=None, slots=4):
    count = len(centres)
    outputs = {
        "logits": np.tile([8.0, 0], (1, count, 1)),
        "boxes": np.array([[[x, 0.5, 0.04, 0.4] for x in centres]]),
        "identities": np.eye(16)[None, :count] if ask is None else np.ones((1, count, 16)) / 4,
        "scene": None,
        "detail": None,
    }
    return track_queries.read_outputs(
        ask, ModelCard("m", ["a"], (256, 128), track_slots=slots), LETTERBOX, None, outputs
    )


def settled(centres):
    tracker = Tracker(fps=5)
    for frame in range(6):
        tracks = match(tracker, detections(centres), frame / 5, (PICTURE, (256, 128)), None, None)
    return tracker, tracks


@pytest.mark.parametrize(("presence", "kept"), [(5.0, True), (-5.0, False)])
def test_a_sure_answer_leads_a_track_to_its_detection(presence, kept):
    asked = []

    def ask(inputs):
        asked.append(inputs)
        found = inputs["track_boxes"] + np.float32([0.2, 0, 0, 0])  # it is averaged with flow's box
        return {"track_presence": np.full((1, 4), presence), "track_found": found}

    tracker, tracks = settled([0.3])
    jumped = detections([0.4], ask)
    after = match(tracker, jumped, 1.2, None, (tracks.ids, tracks.boxes), None)
    assert (1 in after.ids[after.rows >= 0]) == kept
    assert asked[0]["track_used"].tolist() == [[1, 0, 0, 0]]
    np.testing.assert_allclose(asked[0]["track_memories"][0, 0], np.eye(16)[0], atol=1e-5)


def test_more_objects_than_slots_or_queries_are_still_tracked_and_reported_once(caplog):
    def ask(inputs):
        return {"track_presence": np.full((1, 4), 5.0), "track_found": inputs["track_boxes"]}

    for report in (track_queries.report_overflow, postprocess.report_crowd):
        report.cache_clear()
    centres = np.linspace(0.05, 0.95, 10)
    tracker, tracks = settled(centres)
    for frame in (6, 7):
        tracks = match(tracker, detections(centres, ask), frame / 5, None, (tracks.ids, tracks.boxes), None)
    assert tracks.ids[tracks.rows >= 0].tolist() == list(range(1, 11))
    assert caplog.text.count("more than 4 objects") == caplog.text.count("at most 10 objects") == 1
