"""Finding configs and starter weights by name."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.hub import get_config

from .errors import InputError

STARTER_MODEL = "relationtrack_r18_mot17"
MODELS_OWN_TRACKER = "relationtrack"
DEFAULT_TRACKER = "fusion"
_WEIGHTS = Path(__file__).parent / "weights"


def load_config(name_or_path: str | Path) -> Config:
    """Read a config file, a shipped config by its name, or one of mmdet's as ``mmdet::FOLDER/FILE.py``."""
    path, is_mmdets = Path(name_or_path), str(name_or_path).startswith("mmdet::")
    if not path.is_file() and not is_mmdets:
        shipped = _shipped_models()
        name = str(name_or_path).removesuffix(".py")
        if name not in shipped:
            raise InputError(
                f"{name_or_path}: no such config file; the shipped ones are {', '.join(shipped)}"
            )
        path = shipped[name]
    try:
        return get_config(str(name_or_path)) if is_mmdets else Config.fromfile(path)
    except Exception as error:  # A config is a program, and can fail in any way.
        raise InputError(f"{path}: not a usable config ({type(error).__name__}: {error})") from error


def is_shipped(name: str) -> bool:
    return name in _shipped_models()


def starter_weights(cfg: Config) -> Path:
    """The weights that ship under the config's name, or under the name in its ``starter_weights``."""
    name = cfg.get("starter_weights", Path(cfg.filename).stem)
    path = _WEIGHTS / f"{name}.pth"
    if not path.exists():
        raise InputError(f"{cfg.filename}: no starter weights come with this config; give a checkpoint")
    return path


def find_checkpoint(name_or_path: str | Path) -> Path:
    """A checkpoint file, or the starter weights of that name."""
    starters = {path.stem: path for path in _WEIGHTS.glob("*.pth")}
    return (
        Path(name_or_path)
        if Path(name_or_path).is_file()
        else starters.get(str(name_or_path), Path(name_or_path))
    )


def tracker_config(tracker: str | Path) -> dict[str, Any]:
    """The settings of a named tracker, or of a file's ``model.tracker`` or ``tracker``."""
    presets = _shipped("trackers/*.py")
    path = presets.get(str(tracker), Path(tracker))
    if not path.is_file():
        names = ", ".join([MODELS_OWN_TRACKER, *presets])
        raise InputError(f"tracker is {str(tracker)!r}; it must be a config file or one of {names}")
    return tracker_of(load_config(path))


def tracker_of(cfg: Config) -> dict[str, Any]:
    settings = cfg.get("model", {}).get("tracker") or cfg.get("tracker")
    if not settings:
        raise InputError(f"{cfg.filename}: has no `tracker` or `model.tracker`")
    return dict(settings)


def _shipped_models() -> dict[str, Path]:
    return _shipped("[!_]*.py") | _shipped("mixing/*.py")


def _shipped(pattern: str) -> dict[str, Path]:
    folder = Path(str(files("mottrack_plugin.configs")))
    return {path.stem: path for path in sorted(folder.glob(pattern))}
