"""Addresses and cameras as sources, against real servers on loopback."""

import _thread
import shutil
import signal
import socket
import ssl
import subprocess
import time
from pathlib import Path
from threading import Thread

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from clips import picture, write_clip
from helpers import mottrack, run_program
from hypothesis import given
from hypothesis import strategies as st
from servers import NumberReader, behind_digest, file, folder, live, motion_jpeg, send_frames, serving

from mottrack_plugin import InputError, Tracker
from mottrack_plugin.formats.addresses import hide_passwords, locate

SECRET = "s3cr3t"


@pytest.fixture(autouse=True)
def detector(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("mottrack_plugin.apis.setup.load_detector", lambda *_: reader)
    return (reader := NumberReader())


def track(*arguments, patience=0):
    options = ("--tracker", "motion", "--format", "csv", "--out", "out", "--reconnect-seconds", patience)
    # The pictures are moving noise, in which a dropped frame can pass for a cut.
    return mottrack("track", *arguments, *options, "--set", "compensate_camera=False")


def only_table():
    (path,) = Path("out").glob("*.csv")
    return pd.read_csv(path)


def test_a_file_is_tracked_whole_however_slowly_and_through_a_break(detector, capsys):
    content = write_clip(Path("a.mp4"), 30).read_bytes()
    detector.before_each = lambda: time.sleep(0.04)
    with serving(file(content, cut_at=len(content) // 2), file(content), file(content)) as host:
        assert track(f"http://{host}/clips/street.mp4", patience=5) == 0
        assert track(f"http://{host}/clips/street.mp4", "--resume") == 0
    assert detector.seen == list(range(1, 31))
    assert pd.read_csv("out/street.csv").frame.tolist() == list(range(1, 31))


def test_a_download_that_stays_broken_leaves_no_result(capsys):
    with serving(file(write_clip(Path("a.mp4")).read_bytes(), cut_at=900)) as host:
        assert track(f"http://{host}/a.mp4", patience=0.6) == 2
    assert "broke off after 900 of" in capsys.readouterr().err
    assert not list(Path("out").glob("*.csv"))


def test_a_stream_that_outruns_the_tracker_loses_frames_but_keeps_their_times(detector):
    detector.before_each = lambda: time.sleep(0.1)
    with serving(live(range(1, 201), rate=100)) as host:
        assert track(f"http://{host}/live") == 0
    table = only_table()
    assert len(detector.seen) < 60 and detector.seen[-1] > 190
    assert table.frame.tolist() == detector.seen[-len(table) :]
    np.testing.assert_allclose(table.time, (table.frame - 1) / 100, atol=1e-3)


def test_ids_outlive_a_break_longer_than_a_track_may_be_lost(capsys):
    def away(handler):
        time.sleep(2.5)
        handler.send_error(503)

    with serving(live(range(1, 26)), away, live(range(26, 51))) as host:
        assert track(f"http://{host}/live", "--set", "max_lost_seconds=2", patience=4) == 0
    table = only_table()
    assert set(table.id) == {1} and table.frame.max() > 40 and table.frame.is_monotonic_increasing
    assert table.time.diff().max() > 2.5
    assert "reconnecting" in capsys.readouterr().err


def test_a_stalled_stream_is_asked_again_and_stops_no_other(detector):
    with (
        serving(live(range(1, 16), then_stalls=True), live(range(16, 31))) as stalling,
        serving(motion_jpeg(range(101, 121), rate=10)) as steady,
    ):
        assert track(f"http://{stalling}/a", f"http://{steady}/b", patience=1) == 0
    assert detector.seen.index(119) < detector.seen.index(25)
    (first,), (second,) = ([*map(pd.read_csv, Path("out").glob(f"*-{name}.csv"))] for name in "ab")
    assert set(first.id) == {1} and first.time.diff().max() > 4
    # Motion JPEG has no times, and FFmpeg would take it for 25 frames a second.
    assert (second.time.diff() / second.frame.diff()).median() == pytest.approx(0.1, rel=0.4)


def test_results_come_as_they_are_made_and_ctrl_c_finishes_them(detector, request):
    # A shell's background job starts with Ctrl-C ignored.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, former))

    def stop_once_rows_are_there():
        if len(detector.seen) > 10 and not rows_seen:
            rows_seen.append(len(only_table()))
            _thread.interrupt_main()

    rows_seen, detector.before_each = [], stop_once_rows_are_there
    with serving(live(range(1, 250)), live(range(1, 20))) as host:
        assert track(f"http://{host}/live", "--video") == 130
        assert rows_seen[0] >= 8 and len(detector.seen) < 100
        assert sorted(path.suffix for path in Path("out").iterdir()) == [".csv", ".mp4"]
        first = only_table()
        assert track(f"http://{host}/live", "--overwrite") == 0
    assert pd.read_csv(next(Path("out").glob("*-live.csv"))).equals(first)
    assert len(pd.read_csv(next(Path("out").glob("*-live-2.csv"))))


@pytest.mark.parametrize("answer", [live(range(1, 16)), None], ids=["live", "file"])
def test_a_password_opens_the_source_and_shows_nowhere(answer, capfd):
    answer = answer or file(write_clip(Path("a.mp4"), 9).read_bytes())
    with serving(answer, login=f"admin:{SECRET}@/#?".encode()) as host:
        assert track(f"http://{host}/cam") == 2
        assert track(f"http://admin:not{SECRET}@{host}/cam") == 2
        assert track(f"http://admin:{SECRET}@/#?@{host}/cam?token={SECRET}&channel=2", "--video") == 0
    said = "".join(capfd.readouterr())
    assert "wants a password" in said and "refuses this user or password" in said and SECRET not in said
    assert len(only_table()) and next(Path("out").glob("*.csv")).stem.endswith("-cam-channel-2")
    assert not any(
        SECRET in path.name or SECRET.encode() in path.read_bytes() for path in Path("out").iterdir()
    )


def test_a_camera_may_ask_for_the_digest_of_its_password():
    with serving(*[behind_digest("admin", SECRET, motion_jpeg(range(1, 9), rate=20))] * 12) as host:
        assert track(f"http://admin:not{SECRET}@{host}/cam") == 2
        assert track(f"http://admin:{SECRET}@{host}/cam") == 0
    assert set(only_table().id) == {1}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_is_read_only_from_a_server_that_is_trusted(tmp_path, monkeypatch, capsys):
    subject = ("-subj", "/CN=camera", "-addext", "subjectAltName=IP:127.0.0.1")
    run_program(tmp_path, "openssl", "req", "-x509", "-nodes", *subject, "-keyout", "key", "-out", "cert")
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert", "key")
    with serving(file(write_clip(Path("a.mp4"), 9).read_bytes()), tls=tls) as host:
        assert track(f"https://{host}/a.mp4") == 2
        monkeypatch.setenv("SSL_CERT_FILE", "cert")
        assert track(f"https://{host}/a.mp4") == 0
    assert "certificate" in capsys.readouterr().err and len(only_table()) == 9


def test_a_finished_playlist_loses_no_frame(detector, tmp_path):
    with av.open("all.m3u8", "w", "hls", options={"hls_time": "0.4", "hls_playlist_type": "vod"}) as output:
        list(send_frames(output, range(1, 41), rate=25, speed=100))
    detector.before_each = lambda: time.sleep(0.05)
    with serving(*[folder(tmp_path)] * 12) as host:
        assert track(f"http://{host}/all.m3u8") == 0
    assert detector.seen == list(range(1, 41))
    np.testing.assert_allclose(only_table().time, np.arange(40) / 25, atol=1e-3)


def test_a_password_in_the_wrong_place_is_not_repeated(capfd):
    address = f"rtsp://admin:{SECRET}@127.0.0.1/cam"
    assert mottrack("eval", address, address) == 2
    assert mottrack("track", address.replace("rtsp", "rtps"), "--out", "out") == 2
    with pytest.raises(SystemExit):
        mottrack("track", "a.mp4", "--out", "out", "--split", address)
    assert SECRET not in "".join(capfd.readouterr())


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="%"), max_size=8),
    st.sampled_from(["cam.example:554", "nvr"]),
)
def test_any_password_is_read_as_typed_and_never_shown(ending, host):
    address = locate(text := f"rtsp://admin:{SECRET}{ending}@{host}/a/user=x&password={SECRET}&channel=1")
    assert (address.user, address.password) == ("admin", SECRET + ending)
    assert str(address) == f"rtsp://{host}/a?channel=1"
    assert SECRET not in f"{address!r} {address.name} {hide_passwords(f'{text!r}: bad')}"


def test_a_server_that_sends_no_video_is_named(capsys):
    with serving(file(b"<html>Hello</html>"), lambda handler: handler.start()) as host:
        assert track(f"http://{host}/a", f"http://{host}/b", f"http://{host}/c") == 2
    said = capsys.readouterr().err
    assert all(
        f"{host}/{each}" in said for each in ("a: not a", "b: gives no video", "c: the server answers")
    )


def test_a_camera_is_streamed_by_its_number(monkeypatch):
    class Capture:
        def __init__(self, number):
            self.images = [picture(n) for n in range(1, 11)] * (number == 1)

        def isOpened(self):
            return bool(self.images)

        def read(self):
            time.sleep(0.03)
            return (True, self.images.pop(0)) if self.images else (False, None)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    image, tracks = list(Tracker(tracker="motion").stream(1, reconnect_seconds=0))[-1]
    assert (tracks.frame, tracks.ids.tolist(), image.shape) == (10, [1], (48, 64, 3))
    with pytest.raises(InputError, match="camera 0: cannot be opened"):
        next(Tracker(tracker="motion").stream("0"))


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="put MediaMTX on the PATH to test RTSP")
def test_rtsp_with_a_password_and_a_publisher_that_returns(capfd, request):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    rights = "[{action: publish}, {action: read}]"
    others = "".join(f"{each}: false\n" for each in ("rtmp", "hls", "webrtc", "srt"))
    Path("mediamtx.yml").write_text(
        f"logLevel: error\nrtspAddress: {host}\nrtspTransports: [tcp]\n{others}paths: {{cam: {{}}}}\n"
        f"authInternalUsers: [{{user: admin, pass: {SECRET}, permissions: {rights}}}]\n"
    )
    request.addfinalizer(subprocess.Popen(["mediamtx", "mediamtx.yml"]).terminate)
    address = f"rtsp://admin:{SECRET}@{host}/cam"

    def publish():
        for numbers in (range(1, 151), range(151, 226)):
            with av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"}) as output:
                list(send_frames(output, numbers, 25))
            time.sleep(1)

    time.sleep(1)
    (publisher := Thread(target=publish)).start()
    time.sleep(0.5)
    assert track(address, patience=3) == 0
    assert track(address.replace(SECRET, f"not{SECRET}")) == 2
    publisher.join()
    table, said = only_table(), "".join(capfd.readouterr())
    assert set(table.id) == {1} and len(table) > 100 and table.time.diff().max() > 1
    assert "refuses this user or password" in said and SECRET not in said
