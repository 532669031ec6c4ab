import numpy as np

from edgetrack.video.patches import SIZE, describe

RED, BLUE = (180, 40, 40), (40, 40, 180)


def picture(*outfits):
    image = np.full((416, 768, 3), 120.0)
    for place, (shirt, trousers) in enumerate(outfits):
        image[100:150, 100 * place : 100 * place + 40] = shirt
        image[150:200, 100 * place : 100 * place + 40] = trousers
    return (image + np.random.default_rng(0).normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)


def test_clothes_matter_more_than_shade_or_a_loose_box():
    image = picture((RED, BLUE), np.multiply((RED, BLUE), 0.85), (BLUE, RED))
    own, loose, shaded, other = describe(
        image, np.array([[0, 100, 40, 200], [-4, 97, 48, 205], [100, 100, 140, 200], [200, 100, 240, 200]])
    )
    assert min(own @ loose, own @ shaded) > 0.9
    assert own @ other < 0.3


def test_any_box_is_safe():
    boxes = [[5, 5, 5.01, 5.01], [-1e9, -1e9, np.inf, 1e9], [900, 0, 950, 50], [9, 9, 0, 0], [np.nan, 0, 9, 9]]
    features = describe(picture(), np.array(boxes))
    assert features.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(features, axis=1), [1, 1, 0, 0, 0], atol=1e-5)
    assert describe(picture(), np.zeros((0, 4))).shape == (0, SIZE)
