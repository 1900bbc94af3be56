import av
import numpy as np
import pytest

from mottrack_plugin import InputError
from mottrack_plugin.formats.video import Video, writing_video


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
    assert caplog.messages == [f"{path} announces 30 frames, but only 27 decode"]


def test_a_rotation_tag_is_obeyed(tmp_path):
    path = tmp_path / "phone.mp4"
    with writing_video(path, 30) as write:
        image = np.zeros((32, 64, 3), np.uint8)
        image[:, :16] = 255
        write(image)
    # The track header's matrix, as a phone held upright writes it: a quarter turn clockwise.
    content = bytearray(path.read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()
    path.write_bytes(content)
    (frame,) = Video.open(path)
    assert frame.shape == (64, 32, 3)
    assert frame[:12].min() > 200 and frame[20:].max() < 50


@pytest.mark.parametrize("name", ["clip.mp4", "gt.txt"])
def test_other_files_are_refused_by_name(name, tmp_path):
    (tmp_path / name).write_text("1,1,10,10,5,5\n" * 500)
    with pytest.raises(InputError, match=f"{name}: not a"):
        Video.open(tmp_path / name)
