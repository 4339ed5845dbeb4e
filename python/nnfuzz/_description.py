"""What a timm or transformers module says of itself, as the config files that nnfuzz reads."""

import contextlib
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROCESSOR = "preprocessor_config.json"
_TIMM_KEYS = ("input_size", "mean", "std", "interpolation", "crop_pct", "crop_mode")
_TIMM_TEST_KEYS = ("test_input_size", "test_crop_pct")


@dataclass
class Description:
    files: dict[str, Any] = field(default_factory=dict)
    shape: tuple[int, ...] | None = None  # channels, height and width
    fixed_size: bool = False
    preprocesses: bool = False
    # Where an image processor was looked for in vain; empty for a module that names no place.
    no_processor: str | None = None


def _sides(size: Any) -> tuple[int, int] | None:
    if isinstance(size, list | tuple):
        return size[-2], size[-1]
    if isinstance(size, Mapping):
        if size.get("height") and size.get("width"):
            return size["height"], size["width"]
        size = size.get("shortest_edge")
    return (size, size) if isinstance(size, int) else None


def _of_timm(module: Any, settings: Mapping[str, Any]) -> Description:
    own = {key: settings[key] for key in (*_TIMM_KEYS, *_TIMM_TEST_KEYS) if key in settings}
    # The settings stay those of the published weights when a module is built for other images.
    fixed = bool(settings.get("fixed_input_size"))
    built_for = getattr(getattr(module, "patch_embed", None), "img_size", None) if fixed else None
    channels = getattr(module, "in_chans", None) or next(
        (one.in_channels for one in module.modules() if getattr(one, "in_channels", 0) in (1, 3)),
        own["input_size"][0],
    )
    own["input_size"] = (channels, *(built_for or own["input_size"][1:]))
    config: dict[str, Any] = {"pretrained_cfg": own}
    if names := settings.get("label_names"):
        config["label_names"] = names
    return Description({"config.json": config}, own["input_size"], fixed, preprocesses=True)


def _processor(place: str) -> dict[str, Any] | None:
    """Through transformers if possible, since that fills in the defaults of each kind."""
    library = sys.modules.get("transformers")
    for local in (True, False) if library else ():
        with contextlib.suppress(Exception):
            found = library.AutoImageProcessor.from_pretrained(  # type: ignore[union-attr]
                place, local_files_only=local, trust_remote_code=False
            )
            return dict(json.loads(found.to_json_string()))
    with contextlib.suppress(OSError, TypeError, ValueError):
        return dict(json.loads(Path(place, PROCESSOR).read_bytes()))
    return None


def _of_transformers(module: Any, config: Any) -> Description:
    keys = ("id2label", "problem_type")
    stated = {key: value for key in keys if (value := getattr(config, key, None))}
    stated["architectures"] = [type(module).__name__]
    if _is_timm(settings := getattr(config, "pretrained_cfg", {})):  # its wrapper of timm
        description = _of_timm(module, settings)
        description.files["config.json"] |= stated
        return description
    place = str(getattr(module, "name_or_path", "") or getattr(config, "name_or_path", ""))
    description = Description({"config.json": stated})
    sides = _sides(getattr(config, "image_size", None))
    description.fixed_size = sides is not None
    if processor := place and _processor(place):
        description.files[PROCESSOR] = processor
        description.preprocesses = True
        size = processor.get("crop_size" if processor.get("do_center_crop") else "size")
        sides = _sides(size) or sides
    else:
        description.no_processor = place
    description.shape = (getattr(config, "num_channels", 3), *sides) if sides else None
    return description


def _is_timm(settings: Any) -> bool:
    return isinstance(settings, Mapping) and all(key in settings for key in _TIMM_KEYS[:3])


def describe(module: Any) -> Description:
    for name in ("pretrained_cfg", "default_cfg"):
        if _is_timm(settings := getattr(module, name, {})):
            return _of_timm(module, settings)
    config = getattr(module, "config", None)
    if hasattr(config, "id2label"):
        return _of_transformers(module, config)
    return Description()
