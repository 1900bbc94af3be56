"""Asking an HTTP server, and fetching a whole file from it."""

import time
import urllib.request as request
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin

from tqdm import tqdm

from ..errors import InputError
from .addresses import Address

# A connection that is silent for so long counts as broken.
STALL_SECONDS = 5.0
RETRY_SECONDS = 0.5
_CHUNK_BYTES = 2**20


def ask(address: Address, first_byte: int = 0) -> HTTPResponse:
    """The password goes only to the address's own host, and only if that asks for one."""
    passwords = request.HTTPPasswordMgrWithDefaultRealm()
    if address.user is not None:
        passwords.add_password(None, urljoin(address.bare, "/"), address.user, address.password)
    opener = request.build_opener(
        request.HTTPDigestAuthHandler(passwords), request.HTTPBasicAuthHandler(passwords)
    )
    headers = {"Range": f"bytes={first_byte}-"} if first_byte else {}
    try:
        return opener.open(request.Request(address.bare, headers=headers), timeout=STALL_SECONDS)
    except HTTPError as error:
        raise refusal(address, error.code) from None
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        # Only the system's own words are sure to repeat no part of the address.
        words = getattr(cause, "strerror", None) or (
            "no answer" if isinstance(cause, TimeoutError) else "a bad answer"
        )
        raise InputError(f"{address}: cannot connect ({words})") from None


def refusal(address: Address, status: int) -> InputError:
    if status != HTTPStatus.UNAUTHORIZED:
        return InputError(f"{address}: the server answers with status {status}")
    if address.user is None:
        return InputError(f"{address}: wants a password; put USER:PASSWORD and an at sign before the host")
    return InputError(f"{address}: the server refuses this user or password")


def download(address: Address, response: HTTPResponse, path: Path, reconnect_seconds: float) -> None:
    """After a break it goes on where it was, or from the start if the server cannot do that."""
    length, farthest, deadline = response.length, 0, time.monotonic() + reconnect_seconds
    with path.open("wb") as file, tqdm(desc=address.name, total=length, unit="B", unit_scale=True) as bar:
        while True:
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                file.truncate(file.seek(0))
                bar.reset()
            with response:
                while chunk := read_some(response, _CHUNK_BYTES):
                    bar.update(file.write(chunk))
            if length is None or file.tell() >= length:
                return
            if file.tell() > farthest:
                farthest, deadline = file.tell(), time.monotonic() + reconnect_seconds
            if (again := _ask_until(address, file.tell(), deadline)) is None:
                raise InputError(f"{address}: the download broke off after {farthest:,} of {length:,} bytes")
            response = again


def read_some(response: HTTPResponse, count: int) -> bytes:
    """What has arrived, without waiting for more. Nothing at the end, or after a break."""
    try:
        return response.read1(count)
    except (OSError, HTTPException):
        return b""


def _ask_until(address: Address, first_byte: int, deadline: float) -> HTTPResponse | None:
    while time.monotonic() < deadline:
        time.sleep(RETRY_SECONDS)
        try:
            return ask(address, first_byte)
        except InputError:
            continue
    return None
