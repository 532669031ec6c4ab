"""Videos with known answers, and a real ONNX model that reads them: it finds one patch of each primary colour."""

from fractions import Fraction

import av
import cv2
import numpy as np
import onnx.parser

from edgetrack.convert.model_file import write_model
from edgetrack.runtime.card import ModelCard

COLOURS = ["red", "green", "blue"]
SIZE = (320, 240)

FINDER = """
<ir_version: 9, opset_import: ["" : 19]>
finder (uint8[1, height, width, 3] image) => (float[1, 3, 4] logits, float[1, 3, 4] boxes)
<int64[1] first = {1}, int64[1] second = {2}, int64[1] last = {3}, float one = {1}, float half = {0.5},
 float twice = {2}, int64 step = {1}, float margin = {40}, int64[3] column = {1, 3, 1},
 float[1, 3, 4] seen = {20, 0, 0, -10, 0, 20, 0, -10, 0, 0, 20, -10}, float[4] unseen = {0, 0, 0, 10}>
{
    pixels = Cast<to = 1>(image)
    total = ReduceSum(pixels, last)
    doubled = Mul(pixels, twice)
    lead = Sub(doubled, total)
    leads = Greater(lead, margin)
    mask = Cast<to = 1>(leads)
    across = ReduceMax<keepdims = 0>(mask, first)
    down = ReduceMax<keepdims = 0>(mask, second)
    AXIS(across)
    AXIS(down)
    any = ReduceMax(across, first)
    present = Reshape(any, column)
    raised = Mul(present, seen)
    logits = Add(raised, unseen)
    stacked = Concat<axis = 1>(across_centre, down_centre, across_size, down_size)
    boxes = Transpose<perm = [0, 2, 1]>(stacked)
}
"""
AXIS = """
    @_size = ReduceMean(@, first)
    @_count = CumSum(@, step)
    @_sign = Sign(@_count)
    @_from = ReduceMean(@_sign, first)
    @_start = Sub(one, @_from)
    @_half = Mul(@_size, half)
    @_centre = Add(@_start, @_half)
"""


def write_finder(path, **card):
    text = FINDER
    for axis in ("across", "down"):
        text = text.replace(f"AXIS({axis})", AXIS.replace("@", axis))
    model = onnx.parser.parse_model(text)
    for node in model.graph.node:
        node.name = f"{node.output[0]}/{node.op_type}"
    write_model(path, model, ModelCard(**{"name": "finder", "classes": COLOURS, "size": (320, 256)} | card))
    return path


def true_boxes(index):
    """Red sways, so that only flow can follow it between detections. Green walks straight."""
    red = np.array([20 + 3 * index, 60 + round(14 * np.sin(index * 0.7))])
    green = np.array([260 - 2 * index, 170])
    return {"red": np.r_[red, red + np.array([40, 60])], "green": np.r_[green, green + np.array([30, 50])]}


def texture(seed, shape):
    return cv2.GaussianBlur(np.random.default_rng(seed).uniform(-250, 250, shape), (0, 0), 1.5).clip(-45, 45)


def picture(index, hidden=()):
    image = np.repeat(120 + texture(0, SIZE[::-1])[..., None], 3, axis=2)
    for name, (x1, y1, x2, y2) in true_boxes(index).items():
        if name not in hidden:
            image[y1:y2, x1:x2] = 10
            image[y1:y2, x1:x2, COLOURS.index(name)] = 205 + texture(1, (y2 - y1, x2 - x1))
    return image.astype(np.uint8)


def write_video(path, pictures, fps=25, codec="libx264", options=None, sound=None):
    with av.open(str(path), "w", options=options or {}) as container:
        audio = container.add_stream("mp2", 48_000) if sound == "first" else None
        stream = container.add_stream(codec, Fraction(fps), {"crf": "12"} if codec == "libx264" else {})
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        audio = container.add_stream("mp2", 48_000) if sound == "second" else audio
        for index, image in enumerate(pictures):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
            if audio:  # it runs on past the last picture
                samples = 48_000 // fps * (20 if index == len(pictures) - 1 else 1)
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 2 * samples), np.int16), "s16", "stereo")
                silence.sample_rate, silence.pts = 48_000, index * 48_000 // fps
                container.mux(audio.encode(silence))
        container.mux(stream.encode(None))
    return path


def write_frames(folder, pictures, name="{}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(pictures, 1):
        cv2.imencode(name[name.rindex(".") :].lower(), image[..., ::-1])[1].tofile(folder / name.format(number))
    return folder


def worst_error(frames, to_scene=lambda boxes: boxes):
    """In pixels, over all frames, each of which must hold both objects."""
    errors = []
    for frame in frames:
        found = dict(zip(frame.labels, to_scene(frame.tracks.boxes), strict=True))
        errors += [np.abs(found[name] - box).max() for name, box in true_boxes(frame.number - 1).items()]
    return max(errors)
