"""Finding out whether an address is a file or a live stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPResponse
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..formats.addresses import Address
from ..formats.connections import is_file
from ..formats.downloads import ask, download
from ..formats.sources import Remote, Source
from ..formats.video import Video


def first_answer(remote: Remote) -> tuple[HTTPResponse | None, bool]:
    """An HTTP server's answer, and whether it is a file."""
    if isinstance(remote.place, Address) and remote.place.is_http:
        return (response := ask(remote.place)), is_file(response)
    return None, False


@contextmanager
def downloaded(remote: Remote, response: HTTPResponse, reconnect_seconds: float) -> Iterator[Source]:
    """A temporary copy, so that it is read just as a local video is."""
    assert isinstance(remote.place, Address)
    with TemporaryDirectory() as folder:
        download(remote.place, response, path := Path(folder) / remote.name, reconnect_seconds)
        try:
            yield Source(remote.name, Video.open(path), remote.detections_path, remote.births_path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(remote.place))) from None


def require_no_boxes(remote: Remote) -> None:
    if remote.detections_path or remote.births_path:
        raise InputError(f"{remote.place}: is live, so no file can hold its detections or births")
