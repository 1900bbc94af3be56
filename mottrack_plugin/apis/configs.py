"""Finding and reading configs."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..errors import InputError

STARTER_MODEL = "relationtrack_r18_mot17"
_MODELS_OWN_TRACKER = "relationtrack"


def shipped_configs() -> Path:
    return Path(str(files("mottrack_plugin.configs")))


def load_config(name_or_path: str | Path) -> Config:
    """Read a config file, or a shipped config by its name, with or without ``.py``."""
    path = Path(name_or_path)
    if not path.is_file():
        shipped = {each.stem: each for each in sorted(shipped_configs().glob("[!_]*.py"))}
        name = str(name_or_path).removesuffix(".py")
        if name not in shipped:
            raise InputError(
                f"{name_or_path}: no such config file; the shipped ones are {', '.join(shipped)}"
            )
        path = shipped[name]
    try:
        return Config.fromfile(path)
    except Exception as error:  # A config is a program, and can fail in any way.
        raise InputError(f"{path}: not a usable config ({type(error).__name__}: {error})") from error


def tracker_config(tracker: str | Path | None, model_cfg: Config) -> dict[str, Any]:
    """The settings of a named tracker, or of a file's ``tracker`` or ``model.tracker``."""
    presets = {path.stem: path for path in sorted(shipped_configs().glob("trackers/*.py"))}
    if tracker in (None, _MODELS_OWN_TRACKER):
        cfg = model_cfg
    elif (path := presets.get(str(tracker), Path(str(tracker)))).is_file():
        cfg = load_config(path)
    else:
        names = ", ".join([_MODELS_OWN_TRACKER, *presets])
        raise InputError(f"tracker is {str(tracker)!r}; it must be a config file or one of {names}")
    settings = cfg.get("model", {}).get("tracker") or cfg.get("tracker")
    if not settings:
        raise InputError(f"{cfg.filename}: has no `tracker` or `model.tracker`")
    return settings
