from fractions import Fraction

import av
import numpy as np
import pytest
from clips import set_display_matrix, stored_times, write_clip

from mottrack_plugin import InputError
from mottrack_plugin.formats.video import Video, writing_video

# Red's and blue's shares of luma, by FFmpeg's numbers for BT.709, no tag, BT.601 and BT.2020.
MATRICES = {1: (0.2126, 0.0722), 2: (0.299, 0.114), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}


def test_written_video_is_browser_h264_with_its_index_first(tmp_path):
    path = tmp_path / "clip.mp4"
    with writing_video(path, 12.5) as write:
        for level in (40, 120, 200):
            write(np.full((48, 64, 3), (level, 30, 220), np.uint8))
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    video = Video.open(path)
    assert (video.frame_rate, video.length) == (12.5, 3)
    expected = [[level, 30, 220] for level in (40, 120, 200)]
    np.testing.assert_allclose([frame[24, 32] for frame in video], expected, atol=6)


def test_a_cut_off_video_gives_what_decodes_and_one_warning(tmp_path, caplog):
    path = tmp_path / "clip.mp4"
    noise = np.random.default_rng(0).integers(0, 255, (30, 48, 64, 3), dtype=np.uint8)
    with writing_video(path, 30) as write:
        for image in noise:
            write(image)
    with av.open(str(path)) as container:
        starts = [packet.pos for packet in container.demux() if packet.size]
    path.write_bytes(path.read_bytes()[: starts[27] + 5])
    assert len(list(Video.open(path))) == 27
    assert caplog.messages == [
        f"{path} announces 30 frames, but only 27 decode. Missing, and so without results: frames 28 to 30"
    ]


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),  # A phone held upright.
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda image: np.rot90(image, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda image: np.rot90(image, 2).swapaxes(0, 1)),
    ],
)
def test_rotation_and_mirroring_are_obeyed(matrix, shown, tmp_path):
    path = write_clip(tmp_path / "phone.mp4", 2, sample_aspect_ratio=Fraction(2))
    expected = [shown(image) for image in Video.open(path)]
    video = Video.open(set_display_matrix(path, *matrix))
    np.testing.assert_array_equal(list(video), expected)
    assert video.image_size == expected[0].shape[1::-1]
    assert [frame.pixel_aspect for frame in video.frames()] == [0.5 if matrix[1] else 2] * 2


def to_yuv(rgb, red_share, blue_share, full_range):
    """By the standards' own equations, in 8 bits."""
    red, green, blue = np.array(rgb) / 255
    luma = red_share * red + (1 - red_share - blue_share) * green + blue_share * blue
    chroma = np.array([(blue - luma) / (2 - 2 * blue_share), (red - luma) / (2 - 2 * red_share)])
    return [255 * luma, *(128 + 255 * chroma)] if full_range else [16 + 219 * luma, *(128 + 224 * chroma)]


def test_written_video_is_bt709_and_says_so(tmp_path):
    with writing_video(tmp_path / "a.mp4", 30) as write:
        write(np.full((48, 64, 3), (0, 200, 0), np.uint8))
    with av.open(str(tmp_path / "a.mp4")) as file:
        codec, (frame,) = file.streams.video[0].codec_context, file.decode(video=0)
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
        stored = [bytes(plane)[0] for plane in frame.planes]
    np.testing.assert_allclose(stored, to_yuv((0, 200, 0), *MATRICES[1], False), atol=1.5)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", MATRICES)
def test_colours_follow_the_sources_matrix_and_range(matrix, full_range, bits, tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("ffv1", 30)
        stream.width, stream.height, stream.pix_fmt = 64, 48, "yuv420p" if bits == 8 else "yuv420p10le"
        frame = av.VideoFrame(64, 48, stream.pix_fmt)
        for each in (frame, stream.codec_context):
            each.colorspace, each.color_range = matrix, 1 + full_range
        for plane, value in zip(
            frame.planes, to_yuv((40, 200, 90), *MATRICES[matrix], full_range), strict=True
        ):
            sample = np.array(round(value * 2 ** (bits - 8)), "u1" if bits == 8 else "<u2").tobytes()
            plane.update(sample * (plane.buffer_size // len(sample)))
        file.mux([*stream.encode(frame), *stream.encode()])
    (image,) = Video.open(tmp_path / "a.mkv")
    np.testing.assert_allclose(image[24, 32], (90, 200, 40), atol=3)


def test_grey_video_keeps_its_levels(tmp_path):
    path = write_clip(
        tmp_path / "a.mkv", codec="ffv1", images=[np.full((48, 64, 3), 30, np.uint8)], pix_fmt="gray"
    )
    np.testing.assert_allclose(list(Video.open(path)), 30, atol=1)


def test_thermal_video_is_stretched_with_one_notice(tmp_path, caplog):
    ramp = np.tile(np.linspace(7000, 9000, 64).astype(np.uint16), (48, 1))
    images = list(
        Video.open(write_clip(tmp_path / "a.mkv", codec="ffv1", images=[ramp] * 3, pix_fmt="gray16le"))
    )
    np.testing.assert_allclose(images[2][0, :, 0], np.linspace(0, 255, 64), atol=1)
    (message,) = caplog.messages
    assert "16-bit" in message


def test_a_change_of_size_is_passed_on(tmp_path):
    sizes = [(48, 64, 3)] * 25 + [(96, 128, 3)] * 5
    parts = [
        write_clip(tmp_path / "part.h264", images=[np.zeros(size, np.uint8) for size in part]).read_bytes()
        for part in (sizes[:25], sizes[25:])
    ]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    video = Video.open(tmp_path / "a.h264")
    assert ([image.shape for image in video], video.image_size) == (sizes, None)
    with writing_video(tmp_path / "b.mp4", 30) as write:
        for image in video:
            write(image)
    assert [image.shape for image in Video.open(tmp_path / "b.mp4")] == sizes[:1] * 30


def test_cover_art_is_not_a_video(tmp_path):
    with av.open(str(tmp_path / "song.mp3"), "w") as file:
        sound, cover = file.add_stream("mp3", 44100), file.add_stream("png")
        cover.width, cover.height, cover.pix_fmt = 64, 48, "rgb24"
        file.mux([*cover.encode(av.VideoFrame(64, 48, "rgb24")), *cover.encode()])
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 9000), np.float32), "fltp", "stereo")
        silence.sample_rate = 44100
        file.mux([*sound.encode(silence), *sound.encode()])
    with pytest.raises(InputError, match=r"song\.mp3: not a video"):
        Video.open(tmp_path / "song.mp3")


def test_an_unfinished_recording_is_named_as_such(tmp_path):
    path = write_clip(tmp_path / "a.mov")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="unfinished recording"):
        Video.open(path)


def test_a_pause_of_days_is_shortened_in_the_written_video(tmp_path):
    with writing_video(tmp_path / "a.mp4", 25) as write:
        for time in (3, 3.04, 200_000, 200_000.04):
            write(np.zeros((48, 64, 3), np.uint8), time)
    np.testing.assert_allclose(np.diff(stored_times(tmp_path / "a.mp4")), [0.04, 2**30 / 90_000, 0.04])


@pytest.mark.parametrize("name", ["clip.mp4", "gt.txt"])
def test_other_files_are_refused_by_name(name, tmp_path):
    (tmp_path / name).write_text("1,1,10,10,5,5\n" * 500)
    with pytest.raises(InputError, match=f"{name}: not a"):
        Video.open(tmp_path / name)
