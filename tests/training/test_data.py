import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack import EdgetrackError
from edgetrack.runtime.postprocess import corners_of
from edgetrack.training.clips import Clip
from edgetrack.training.data.find import read_sources
from edgetrack.training.data.labels import IGNORED
from edgetrack.training.validation import split
from tests.support import labelled, scenes

WRITERS = {
    "frames": labelled.write_sequence,
    "video": lambda folder, pictures: labelled.write_sequence(folder, pictures, video=True),
    "coco": labelled.write_coco,
    "yolo": labelled.write_yolo,
}
GT, JSON, TXT = "gt/gt.txt", "annotations/instances_train.json", "labels/train/2.txt"


def read(folder):
    (source,) = read_sources([folder], folder.parent / "cache")
    return source


@pytest.fixture(scope="module")
def sources(tmp_path_factory, pictures):
    return {kind: read(write(tmp_path_factory.mktemp(kind) / kind, pictures[:9])) for kind, write in WRITERS.items()}


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_true_boxes(sources, kind):
    source = sources[kind]
    assert (source.classes, len(source.pictures)) == (labelled.CLASSES, 9)
    for index, labels in enumerate(source.labels):
        assert labels.classes.tolist() == [0, 1]
        np.testing.assert_allclose(labels.boxes * np.tile(scenes.SIZE, 2), [*scenes.true_boxes(index).values()], 1e-4)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.sampled_from(list(WRITERS)), st.integers(0, 10**6))
def test_labels_follow_the_pixels_through_crop_scale_and_flip(sources, kind, number):
    clip = Clip.drawn(sources[kind], number, (256, 160))
    truth = clip.truth(["green", "blue", "red"])
    assert truth.labelled.tolist() == [True, False, True]
    for image, boxes, present in zip(clip.images().astype(int), truth.boxes, truth.present, strict=True):
        for box, place in zip(corners_of(boxes[present]), truth.classes[present], strict=True):
            rows, columns = np.nonzero(2 * image[..., 1 if place == 0 else 0] - image.sum(2) > 20)
            seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            np.testing.assert_allclose(seen, box.clip(0, 1) * [256, 160, 256, 160], atol=3)


def test_a_still_moves(sources):
    images = Clip.drawn(sources["coco"], 0, (256, 160)).images().astype(int)
    assert np.corrcoef(images[0].ravel(), images[2].ravel())[0, 1] < 0.95


@pytest.mark.parametrize(
    ("kind", "file", "old", "new", "message"),
    [
        ("frames", GT, "2,2,258,170,30,50,1,2", "2,2,258,170,30,50,1,3", "gt.txt, line 4: class 3 is not from 1 to 2"),
        ("frames", GT, "2,2,258,170,30", "2,2,258,170,-3", "gt.txt, line 4: the box has a side of -3"),
        ("frames", GT, "2,2,258", "2,2,left", "gt.txt, line 4: the left is 'left'"),
        ("video", GT, "2,2,258", "9,2,258", "gt.txt, line 4: frame 9 is missing"),
        ("coco", JSON, '"category_id": 13', '"category_id": 7', "json, line 33, annotation 2: class 7 is not"),
        ("coco", JSON, "    258,", "    NaN,", "json, line 53, annotation 4: the box [nan,"),
        ("coco", JSON, "    258,", "    258", "json, line 58: Expecting ','"),
        ("yolo", TXT, "\n1 ", "\n2 ", "2.txt, line 2: class 2 is not from 0 to 1"),
        ("yolo", TXT, "\n1 0.", "\n1 27.", "2.txt, line 2: a coordinate is not from 0 to 1"),
        ("yolo", TXT, "\n1 ", "\nx ", "2.txt, line 2: could not convert"),
        ("yolo", "data.yaml", "images/train", "images/gone", "names images/gone, which does not exist"),
        ("yolo", "data.yaml", "]", "", "data.yaml, line 3"),
    ],
)
def test_a_bad_label_names_its_file_and_line(tmp_path, pictures, kind, file, old, new, message):
    folder = WRITERS[kind](tmp_path / "data", pictures[:3])
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    with pytest.raises(EdgetrackError, match=re.escape(message)):
        read(folder)


def test_a_missing_frame_does_not_shift_the_rest(tmp_path, pictures):
    folder = labelled.write_sequence(tmp_path / "data", pictures[:4])
    (folder / "img1/000002.png").unlink()
    with pytest.raises(EdgetrackError, match=r"gt\.txt, line 3: frame 2 is missing"):
        read(folder)


@pytest.mark.parametrize(("kind", "image"), [("coco", "train/2.png"), ("yolo", "images/train/2.png")])
def test_a_label_with_no_image_is_only_a_warning(tmp_path, pictures, caplog, kind, image):
    folder = WRITERS[kind](tmp_path / "data", pictures[:3])
    (folder / image).unlink()
    assert len(read(folder).pictures) == 2
    assert "no image" in caplog.text


def test_frames_beyond_the_labels_are_not_learnt_as_empty(tmp_path, pictures):
    folder = labelled.write_sequence(tmp_path / "data", pictures[:3])
    scenes.write_frames(folder / "img1", pictures[:9], "{:06}.png")
    assert len(read(folder).pictures) == 3


def test_a_damaged_image_is_found_before_training(tmp_path, pictures):
    folder = labelled.write_yolo(tmp_path / "data", pictures[:3])
    (folder / "images/train/2.png").write_bytes(b"")
    with pytest.raises(EdgetrackError, match=r"2\.png is damaged"):
        read(folder)


def test_motchallenges_own_classes(tmp_path, pictures):
    folder = labelled.write_sequence(tmp_path / "data", pictures[:1])
    (folder / "gt/labels.txt").unlink()
    kinds = [(1, 1), (0, 7), (0, 12), (0, 3)]  # a walker, someone sitting, a reflection, a car
    (folder / GT).write_text("".join(f"1,{n},5,5,20,40,{flag},{kind},1\n" for n, (flag, kind) in enumerate(kinds)))
    source = read(folder)
    assert (source.classes, source.labels[0].classes.tolist()) == (["person"], [0, IGNORED])


def test_validation_is_the_datas_own_part_or_its_last_tenth(tmp_path, pictures):
    folder = labelled.write_coco(tmp_path / "data", pictures[:20])
    (training,), (validation,) = split(read_sources([folder], tmp_path))
    assert [file.stem for file in validation.pictures] == ["19", "20"]
    assert len(training.pictures) == 18
    whole = json.loads((folder / JSON).read_text())
    (folder / "annotations/instances_val.json").write_text(json.dumps(whole))
    scenes.write_frames(folder / "val", pictures[:20])
    (training,), (validation,) = split(read_sources([folder], tmp_path))
    assert (len(training.pictures), validation.pictures[0].parent.name) == (20, "val")
