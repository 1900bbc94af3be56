"""Finding configs and starter weights by name."""

from collections.abc import Mapping
from copy import deepcopy
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any

from mmengine.config import Config

from .errors import InputError, nearest_name
from .model_zoo import zoo_models, zoo_weights

STARTER_MODEL = "relationtrack_people"
MOT17_STARTER_MODEL = "relationtrack_r18_mot17"
MODELS_OWN_TRACKER = "relationtrack"
DEFAULT_TRACKER = "fusion"
# mmdet's trackers that need only boxes, and the recipe whose settings each name stands for.
MMDET_RECIPES = {
    "ByteTracker": "bytetrack/bytetrack_yolox_x_8xb4-80e_crowdhuman-mot17halftrain_test-mot17halfval.py",
    "OCSORTTracker": "ocsort/ocsort_yolox_x_8xb4-amp-80e_crowdhuman-mot17halftrain_test-mot17halfval.py",
    "SORTTracker": "sort/sort_faster-rcnn_r50_fpn_8xb2-4e_mot17halftrain_test-mot17halfval.py",
}
_MMDET = "mmdet::"
_WEIGHTS = Path(__file__).parent / "weights"
ASSOCIATION_WEIGHTS = _WEIGHTS / "fusion_association.onnx"
MENDING_WEIGHTS = _WEIGHTS / "offline_mending.onnx"


def load_config(name_or_path: str | Path) -> Config:
    """Read a config file, a shipped config by its name, or one of mmdet's as ``mmdet::FOLDER/FILE.py``."""
    path, is_mmdets = Path(name_or_path), str(name_or_path).startswith(_MMDET)
    if not path.is_file() and not is_mmdets:
        shipped = _shipped_models()
        name = str(name_or_path).removesuffix(".py")
        if name not in shipped and name.lower() not in zoo_models():
            close = get_close_matches(name.lower(), zoo_models(), n=1)
            raise InputError(
                f"{name_or_path}: no such config file; the shipped ones are {', '.join(shipped)}"
                + (f". The nearest in mmdet's model zoo is {close[0]}" if close else "")
                + (
                    f". A model of the Hugging Face Hub is written hf:{name}"
                    if name.count("/") == 1 and not path.suffix
                    else ""
                )
            )
        path = shipped.get(name) or zoo_models()[name.lower()].config
    try:
        if is_mmdets:
            from mmengine.hub import get_config  # It imports torch.

            return get_config(str(name_or_path))
        return Config.fromfile(path)
    except Exception as error:  # A config is a program, and can fail in any way.
        raise InputError(f"{path}: not a usable config ({type(error).__name__}: {error})") from error


def is_shipped(name: str) -> bool:
    return name in _shipped_models()


def starter_weights(cfg: Config) -> Path:
    """The weights that ship under the config's name, or under the name in its ``starter_weights``. For
    one of mmdet's own configs, those of its model zoo."""
    name = cfg.get("starter_weights", Path(cfg.filename).stem)
    path = _WEIGHTS / f"{name}.pth"
    if (found := path if path.exists() else zoo_weights(cfg.filename)) is None:
        raise InputError(f"{cfg.filename}: no starter weights come with this config; give a checkpoint")
    return found


def weights_file(cfg: Config, checkpoint: str | Path | None) -> Path:
    path = find_checkpoint(checkpoint or starter_weights(cfg))
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    return path


def shipped_conversion(weights: Path) -> Path | None:
    """The ONNX export that ships beside these starter weights."""
    export = weights.with_suffix(".onnx")
    return export if weights.resolve().parent == _WEIGHTS.resolve() and export.exists() else None


def find_checkpoint(name_or_path: str | Path) -> Path:
    """A checkpoint file, or the starter weights of that name."""
    starters = {path.stem: path for path in _WEIGHTS.glob("*.pth")}
    return (
        Path(name_or_path)
        if Path(name_or_path).is_file()
        else starters.get(str(name_or_path), Path(name_or_path))
    )


def tracker_config(tracker: str | Path) -> dict[str, Any]:
    """The settings of a named tracker, or of a config's ``model.tracker`` or ``tracker``."""
    named: dict[str, str | Path] = {**_shipped("trackers/*.py")}
    named |= {name: _MMDET + recipe for name, recipe in MMDET_RECIPES.items()}
    config = named.get(str(tracker), tracker)
    if not (Path(config).is_file() or str(config).startswith(_MMDET)):
        names = [MODELS_OWN_TRACKER, *named]
        raise InputError(
            f"tracker is {str(tracker)!r}; it must be a config file or one of {', '.join(names)}"
            + ("" if Path(tracker).suffix else nearest_name(str(tracker), names))
        )
    return tracker_of(load_config(config))


def network_of(cfg: Config) -> dict[str, Any]:
    """The model without its tracker. It is a copy, since mmdet's detectors write into their config."""
    return deepcopy({key: value for key, value in cfg.model.items() if key != "tracker"})


def tracker_of(cfg: Config) -> dict[str, Any]:
    settings = cfg.get("model", {}).get("tracker") or cfg.get("tracker")
    if not settings:
        raise InputError(f"{cfg.filename}: has no `tracker` or `model.tracker`")
    return without_scope(settings)


def without_scope(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A config may name mmdet's registry in a prefix or a key. All trackers are in that one."""
    plain = {key: value for key, value in settings.items() if key != "_scope_"}
    if isinstance(plain.get("type"), str):
        plain["type"] = plain["type"].removeprefix("mmdet.")
    return plain


def _shipped_models() -> dict[str, Path]:
    return _shipped("[!_]*.py") | _shipped("mixing/*.py")


def _shipped(pattern: str) -> dict[str, Path]:
    folder = Path(str(files("mottrack_plugin.configs")))
    return {path.stem: path for path in sorted(folder.glob(pattern))}
