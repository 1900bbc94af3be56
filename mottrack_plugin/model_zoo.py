"""The models that mmdet lists by name: their configs come with it, and their weights are downloaded."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit

from mmengine.fileio import load

from .errors import InputError
from .formats.addresses import Address, locate
from .formats.atomic import replacing

_RECONNECT_SECONDS = 30


class ZooModel(NamedTuple):
    config: Path
    weights: str | None


@cache
def zoo_models() -> dict[str, ZooModel]:
    """By name and by alias, in lower case."""
    spec = find_spec("mmdet")
    assert spec is not None and spec.origin is not None
    root, models = Path(spec.origin).parent / ".mim", {}
    listed = load(root / "model-index.yml")["Import"] if (root / "model-index.yml").is_file() else []
    for metafile in filter(Path.is_file, (root / each for each in listed)):
        for entry in load(metafile).get("Models", []):
            aliases = entry.get("Alias", [])
            for name in (entry["Name"], *([aliases] if isinstance(aliases, str) else aliases)):
                models[name.lower()] = ZooModel(root / entry["Config"], entry.get("Weights"))
    return models


def zoo_weights(config: str | Path) -> Path | None:
    """The weights that mmdet lists for this file among its own configs. They are downloaded once."""
    if ".mim" not in Path(config).parts:
        return None
    url = next((each.weights for each in zoo_models().values() if each.config == Path(config)), None)
    if url is None or not isinstance(address := locate(url), Address):
        return None
    from torch.hub import get_dir

    from .formats.downloads import ask, download

    # mmdet's own tools keep them here too.
    path = Path(get_dir()) / "checkpoints" / PurePosixPath(urlsplit(url).path).name
    if not path.is_file():
        try:
            with replacing(path) as partial:
                download(address, ask(address), partial, _RECONNECT_SECONDS)
        except InputError as error:
            raise InputError(
                f"{error}. Fetch that file in another way, and give it as the checkpoint"
            ) from error
    return path
