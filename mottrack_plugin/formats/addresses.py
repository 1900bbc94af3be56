"""Network addresses and cameras as sources, and keeping their passwords out of all text."""

import re
from dataclasses import dataclass, field
from os.path import lexists
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from ..errors import InputError

SCHEMES = ("http", "https", "rtsp", "rtsps")
_ADDRESS = re.compile(r"([a-z][a-z0-9+]+)://(.*)", re.IGNORECASE | re.DOTALL)
# A host with a port, or one without, and then the path. It may hold an @ of its own.
_PLAIN_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[[\w:.]+\])(:\d+)?[/?#]")
# A Path has made one slash of the two.
_IN_TEXT = re.compile(r"\b((?:https?|rt[sm]ps?|ftp|srt):/+)(?:.*@)?([^\s?=&]*)\S*", re.IGNORECASE)
_HARMLESS_KEY, _HARMLESS_VALUE = (
    re.compile("ch.*|.*(cam|stream|type|profile).*|id|src"),
    re.compile(r"\d{1,3}"),
)
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Address:
    """``shown`` is fit for messages and names. ``bare`` lacks only the user and the password before the @."""

    shown: str
    bare: str = field(repr=False)
    user: str | None = field(default=None, repr=False)
    password: str = field(default="", repr=False)

    @classmethod
    def parse(cls, scheme: str, rest: str) -> "Address":
        """People type passwords as they are, with any @, / or # in them, so the last @ ends one."""
        credentials, at, place = ("", "", rest) if _PLAIN_HOST.match(rest) else rest.rpartition("@")
        if scheme not in SCHEMES:
            raise InputError(f"{scheme}:// is no kind of address that is read; use {', '.join(SCHEMES)}")
        try:
            parts = urlsplit(bare := f"{scheme}://{quote(place, safe=':/?#[]@!$&()*+,;=%~')}")
            if not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise InputError(f"an {scheme} address lacks a host, or has a port that is no number") from None
        # Some cameras take the password as a parameter, in the query or in the path.
        path, *parameters = re.split(r"/(?=[^/]*=)", parts.path, maxsplit=1)
        pairs = parse_qsl("&".join([*parameters, parts.query]))
        kept = [
            (k, v) for k, v in pairs if _HARMLESS_KEY.fullmatch(k.lower()) and _HARMLESS_VALUE.fullmatch(v)
        ]
        shown = f"{scheme}://{parts.netloc}{path}" + f"?{urlencode(kept)}" * bool(kept)
        user, _, password = credentials.partition(":")
        return cls(shown, bare, unquote(user) if at else None, unquote(password))

    def __str__(self) -> str:
        return self.shown

    @property
    def is_http(self) -> bool:
        return self.bare.startswith("http")

    @property
    def whole(self) -> str:
        if self.user is None:
            return self.bare
        return self.bare.replace("://", f"://{quote(self.user, safe='')}:{quote(self.password, safe='')}@", 1)

    @property
    def name(self) -> str:
        """A file's stem, as for a local video. Many cameras have one path, so theirs start with the host."""
        parts = urlsplit(self.shown)
        path = PurePosixPath(unquote(parts.path))
        words = path.stem if self.is_http and path.suffix else f"{parts.netloc}{path} {parts.query}"
        return re.sub(r"[^\w.]+", "-", words).strip("-.")[:_LONGEST_NAME] or "stream"


@dataclass(frozen=True)
class Camera:
    number: int

    def __str__(self) -> str:
        return f"camera {self.number}"

    @property
    def name(self) -> str:
        return f"camera-{self.number}"


def locate(source: str | Path | int) -> Path | Address | Camera:
    """A number is a camera's, unless a file or a folder has that name."""
    if isinstance(source, str) and (match := _ADDRESS.fullmatch(source.strip())):
        return Address.parse(match[1].lower(), match[2])
    if isinstance(source, int) or (isinstance(source, str) and source.isdecimal() and not lexists(source)):
        return Camera(int(source))
    return Path(source)


def hide_passwords(text: str) -> str:
    """For a message that may repeat an address which was given in the wrong place."""
    return _IN_TEXT.sub(r"\1\2", text) if re.search("@|pass|pwd|token|key", text, re.IGNORECASE) else text
