"""Small videos whose frames show their own numbers, and ways to damage them."""

from fractions import Fraction

import av
import numpy as np

_BITS, _BAR = 8, 8
_GROUND = np.random.default_rng(0).integers(0, 255, (48, 320, 3), dtype=np.uint8)
_OPTIONS = {
    "libx264": {"x264-params": "b-adapt=0:scenecut=0"},
    "libx265": {"x265-params": "log-level=none:scenecut=0:pools=none", "preset": "ultrafast"},
    "libvpx-vp9": {"cpu-used": "8", "deadline": "realtime"},
}
# Matroska resumes after damage at the next cluster, so each keyframe starts one.
_MUXER_OPTIONS = {".mp4": {"movflags": "+faststart"}, ".mkv": {"cluster_time_limit": "320"}}
_PIXELS = {"mjpeg": "yuvj420p", "gif": "rgb8"}


def picture(number):
    """64x48 of moving noise, under bars that spell the number in binary."""
    image = _GROUND[:, number : number + _BITS * _BAR].copy()
    image[:16] = np.repeat([255 * (number >> bit & 1) for bit in range(_BITS)], _BAR)[:, None]
    return image


def number_in(image):
    return sum(int(image[4:12, _BAR * bit + 2 : _BAR * bit + 6].mean() > 128) << bit for bit in range(_BITS))


def write_clip(
    path, length=60, rate=30, codec="libx264", b_frames=0, times=None, images=None, clock=None, **settings
):
    """A keyframe every 10 frames. ``settings`` are attributes of the encoder."""
    times = [n / rate for n in range(len(images) if images else length)] if times is None else times
    images = images or [picture(n + 1) for n in range(len(times))]
    tick = 1 / Fraction(clock or rate)
    with av.open(str(path), "w", options=_MUXER_OPTIONS.get(path.suffix)) as file:
        stream = file.add_stream(
            codec, rate, options={"g": "10", "bf": str(b_frames), **_OPTIONS.get(codec, {})}
        )
        stream.height, stream.width = images[0].shape[:2]
        stream.time_base = tick
        for name, value in {"pix_fmt": _PIXELS.get(codec, "yuv420p"), "time_base": tick, **settings}.items():
            setattr(stream.codec_context, name, value)
        for time, image in zip(times, images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24" if image.ndim == 3 else "gray16le")
            frame.pts, frame.time_base = round(time / tick), tick
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def packet_spans(path):
    with av.open(str(path)) as file:
        return [(packet.pos, packet.pos + packet.size) for packet in file.demux(video=0) if packet.size]


def wipe(path, first, last):
    """Overwrite the stored packets ``first`` to ``last``, counted from 1, and all between them with zeros."""
    spans, content = packet_spans(path), bytearray(path.read_bytes())
    start, end = spans[first - 1][0], spans[last - 1][1]
    content[start:end] = bytes(end - start)
    path.write_bytes(content)
    return path


def remux(source, path, change):
    """Copy the packets for which ``change(index, packet)``, which may alter them, is not ``False``."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for index, packet in enumerate(old.demux(video=0)):
            if packet.size and change(index, packet) is not False:
                packet.stream = stream
                new.mux(packet)
    return path


def set_display_matrix(path, a, b, c, d):
    """In an MP4's track header: (x, y) is shown at (ax + cy, bx + dy)."""
    content = bytearray(path.read_bytes())
    start = content.index(b"tkhd") + 44
    content[start : start + 20] = (np.array([a, b, 0, c, d]) * 2**16).astype(">i4").tobytes()
    path.write_bytes(content)
    return path


def stored_times(path):
    with av.open(str(path)) as file:
        return np.array([frame.time for frame in file.decode(video=0)])
