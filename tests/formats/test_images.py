import cv2
import numpy as np
import pytest

from mottrack_plugin import InputError
from mottrack_plugin.formats.images import find_skipped_names, number_frames, read_image

RAMP = np.tile(np.linspace(0, 1, 64), (8, 1))


def folder_of(folder, names):
    for name in names:
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("pattern", "strays"),
    [
        ("{:06d}.jpg", ["000010 (1).jpg"]),
        ("{:06d}.jpg", ["Copy of 000003.jpg", "Copy of 000004.jpg"]),
        ("frame_{}.png", ["frame_3 - Copy.png", "frame_4 - Copy.png"]),
        ("frame_{}.png", ["cover.jpg"]),
        ("frame_{}.png", ["frame_3.jpg"]),
    ],
)
def test_a_stray_among_the_frames_is_named(pattern, strays, tmp_path):
    with pytest.raises(InputError) as refusal:
        number_frames(folder_of(tmp_path, [*map(pattern.format, range(1, 13)), *strays]))
    assert strays[0] in str(refusal.value)


@pytest.mark.parametrize(
    "names", [["a.jpg", "b.jpg", "c.jpg"], ["a1.jpg", "a2.jpg", "a3.jpg", "b1.jpg", "b2.jpg"]]
)
def test_other_names_count_by_position(names, tmp_path):
    images = number_frames(folder_of(tmp_path, names))
    assert {number: path.name for number, path in images.items()} == dict(enumerate(names, 1))
    assert find_skipped_names(images) == []


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("thermal.png", (7000 + 2000 * RAMP).astype(np.uint16)),
        ("12-bit.tif", (4095 * RAMP).astype(np.uint16)),
        ("celsius.tif", (50 * RAMP - 10).astype(np.float32)),
    ],
)
def test_deep_images_are_stretched_with_one_notice(name, values, tmp_path, caplog):
    values[4, 30] = 65535  # A dead pixel.
    cv2.imwrite(str(tmp_path / name), values)
    for _ in range(2):
        image = read_image(tmp_path / name)
    assert (image.dtype, image.shape) == (np.uint8, (8, 64, 3))
    np.testing.assert_allclose(image[0, :, 1], 255 * RAMP[0], atol=1)
    (message,) = caplog.messages
    assert str(tmp_path) in message and "scaled" in message


@pytest.mark.parametrize(("scene", "patch"), [(7000, 40000), (29000, 0), (7000, 65535)])
def test_a_flame_or_a_blank_corner_does_not_hide_a_thermal_scene(scene, patch, tmp_path, caplog):
    values = np.tile(np.linspace(scene, scene + 2000, 200), (100, 1)).astype(np.uint16)
    values[:8, :8] = patch
    cv2.imwrite(str(tmp_path / "a.png"), values)
    image = read_image(tmp_path / "a.png")
    np.testing.assert_allclose(image[50, :, 0], np.linspace(0, 255, 200), atol=8)
    assert "scaled" in caplog.text


@pytest.mark.parametrize("values", [60000 * RAMP, np.round(20 * RAMP) * 257, 0 * RAMP + 30000])
def test_ordinary_16_bit_images_keep_their_brightness(values, tmp_path, caplog):
    cv2.imwrite(str(tmp_path / "a.png"), values.astype(np.uint16))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), cv2.imread(str(tmp_path / "a.png")))
    assert not caplog.messages
