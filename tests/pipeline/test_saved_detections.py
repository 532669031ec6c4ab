import pytest

import edgetrack
from edgetrack import EdgetrackError
from tests.support import scenes


@pytest.fixture
def saved(tmp_path):
    rows = [
        f"{index + 1},{index / 25},{name},0.9,{','.join(map(str, box))}"
        for index in range(50)
        for name, box in scenes.true_boxes(index).items()
    ]
    (tmp_path / "found.csv").write_text("\n".join(["frame,time,class,score,x1,y1,x2,y2", *rows]))
    return tmp_path / "found.csv"


def test_with_and_without_the_video(saved, clip):
    for frames in (edgetrack.track(detections=saved), edgetrack.track(clip, detections=saved, detect_every=4)):
        frames = list(frames)
        assert frames[-1].time == pytest.approx(49 / 25)
        assert {tuple(frame.tracks.ids) for frame in frames} == {(1, 2)}
        assert scenes.worst_error(frames) < 8


def test_classes_and_max_frames_apply(saved):
    assert [frame.labels for frame in edgetrack.track(detections=saved, classes="green", max_frames=3)] == [
        ["green"]
    ] * 3


def test_huge_frame_numbers_cost_nothing(tmp_path):
    (tmp_path / "det.txt").write_text("".join(f"{frame},-1,5,5,20,40,0.99\n" for frame in (1, 2, 10**9, 10**9 + 1)))
    frames = list(edgetrack.track(detections=tmp_path / "det.txt"))
    assert len(frames) < 100
    assert (frames[-1].number, frames[-1].tracks.ids.tolist()) == (10**9 + 1, [2])


def test_detections_of_a_longer_video_are_an_error(saved, pictures, tmp_path):
    with pytest.raises(EdgetrackError, match="goes on to frame 50, but the video ends at 5"):
        list(edgetrack.track(scenes.write_frames(tmp_path / "few", pictures[:5]), detections=saved))
