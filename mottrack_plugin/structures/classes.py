"""Classes as users name them."""

from collections.abc import Collection, Iterable, Mapping
from numbers import Integral

from ..errors import InputError, nearest_name

UNNAMED = "object"
_SAME_AS_PERSON = ("pedestrian", "people", "persons", "pedestrians", "human")
# Datasets also name people by what they do.
_KINDS_OF_PERSON = (
    "person",
    "man",
    "woman",
    "child",
    "player",
    "goalkeeper",
    "referee",
    "dancer",
    "rider",
    "worker",
)
_MOST_LISTED = 100


class ClassChoice:
    """The classes to keep. Text is a name, in any case, or else a number from 1 as in a file's class column.
    An integer is a label from 0."""

    def __init__(self, classes: str | int | Iterable[str | int]) -> None:
        self._wanted = (
            list(classes) if isinstance(classes, Iterable) and not isinstance(classes, str) else [classes]
        )
        if not self._wanted or not all(isinstance(each, str | Integral) for each in self._wanted):
            raise InputError(f"classes is {classes!r}; it must be a list of names, or of labels from 0")

    def labels(self, names: Mapping[int, str]) -> list[int]:
        return sorted({label for each in self._parts(names) for label in _labels_of(each, names)})

    def complaint(self, names: Mapping[int, str], labels: Collection[int] | None = None) -> str | None:
        """About the first class that is not there. Without ``labels``, any label may be."""
        for each in self._parts(names):
            found = _labels_of(each, names)
            if not found and not names:
                return f"the classes have no names, so {each!r} is none of them; give its number"
            if not found or (labels is not None and not set(found) & set(labels)):
                known = list(dict.fromkeys(names.values())) or [str(label + 1) for label in labels or ()]
                hint = nearest_name(str(each), known) if names else ""
                return f"there is no class {each!r}{hint}. The classes are {', '.join(known[:_MOST_LISTED])}"
        return None

    def _parts(self, names: Mapping[int, str]) -> list[str | int]:
        """People also type a list with commas."""
        parts: list[str | int] = []
        for each in self._wanted:
            is_whole = not isinstance(each, str) or _labels_of(each, names)
            parts += (
                [each]
                if is_whole
                else [part.strip() for part in str(each).split(",") if part.strip()] or [each]
            )
        return parts


def may_be_a_person(name: str) -> bool:
    """A class without a real name may be anything."""
    key = _key(name)
    is_unnamed = key in (UNNAMED, "") or key.removeprefix("label ").removeprefix("class ").isdecimal()
    return is_unnamed or any(_key(word) in _KINDS_OF_PERSON for word in key.split())


def same_name(first: str, second: str) -> bool:
    return _key(first) == _key(second)


def _labels_of(wanted: str | int, names: Mapping[int, str]) -> list[int]:
    if not isinstance(wanted, str):
        return [int(wanted)]
    # VisDrone has both pedestrian and people, so another word for a person is only the second choice.
    exact = [label for label, name in names.items() if _plain(name) == _plain(wanted)]
    alike = exact or [label for label, name in names.items() if same_name(name, wanted)]
    return alike or ([int(wanted) - 1] if wanted.isdecimal() else [])


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def _key(name: str) -> str:
    return "person" if _plain(name) in _SAME_AS_PERSON else _plain(name)
