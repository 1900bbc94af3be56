"""Weights that are loaded once, shared by all streams, and pickled as the place that they came from."""

from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import Any, Generic, Protocol, TypeVar

from ..errors import InputError
from ..tracking.part import SharedWeights


class _Fingerprinted(Protocol):
    fingerprint: str


# Live sources run on threads, and mmengine builds a model under a global scope.
_LOADING = RLock()
Loaded = TypeVar("Loaded", bound=_Fingerprinted)


class LazyWeights(SharedWeights, Generic[Loaded]):
    """Calls ``load(*arguments)`` when first asked, and again after it was unpickled."""

    def __init__(self, load: Callable[..., Loaded], *arguments: Any) -> None:
        self._load = load
        self._arguments = [_absolute(each) for each in arguments]
        self._loaded: Loaded | None = None
        self._fingerprint: str | None = None

    def get(self) -> Loaded:
        if self._loaded is not None:
            return self._loaded
        with _LOADING:
            loaded = self._loaded or self._load(*self._arguments)
            if self._fingerprint not in (None, loaded.fingerprint):
                raise InputError(
                    "the checkpoint has changed since this tracker was pickled, so its tracks cannot go on"
                )
            self._loaded, self._fingerprint = loaded, loaded.fingerprint
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_loaded": None}


def _absolute(argument: Any) -> Any:
    """A file must be found again from another working directory. A bare word, such as cpu, is no file."""
    is_file = isinstance(argument, str | Path) and Path(argument).is_file() and not str(argument).isalnum()
    return str(Path(argument).absolute()) if is_file else argument
