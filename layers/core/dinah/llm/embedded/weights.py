"""Fetches a model's published weights and keeps a converted copy, so that neither happens twice."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import httpx2
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which most weights are stored in)
import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HFValidationError
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from dinah.core.errors import SettingsError

Tensor = NDArray[np.float32]

CORES = min(os.cpu_count() or 1, 4)


def read_tensors(folder: Path) -> dict[str, Tensor]:
    with safe_open(folder / "model.safetensors", framework="np") as weights:
        return {name: weights.get_tensor(name).astype(np.float32) for name in weights.keys()}  # noqa: SIM118


def converted_model(
    name: str, *, setting: str, cache: Path, files: Sequence[str], convert: Callable[[Path, Path], None]
) -> Path:
    """The folder that `convert(source, target)` made of `name`: a Hugging Face model or a local folder."""
    local = Path(name).expanduser()
    identity = str(local.resolve()) if local.is_dir() else name
    target = cache / f"{local.name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    if target.is_dir():
        return target
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                source = local if local.is_dir() else _download(name, setting, files)
                _convert_atomically(source, target, convert)
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise SettingsError(
            f"{setting}: {name} could not be prepared in {cache} ({type(error).__name__}: {error}). "
            f"It needs the files {', '.join(files)} and room on the disk."
        ) from error
    return target


def _download(name: str, setting: str, files: Sequence[str]) -> Path:
    sys.stderr.write(f"Downloading {name} (only this once)\n")
    try:
        paths = [hf_hub_download(name, file) for file in files]
    except (OSError, HFValidationError, httpx2.HTTPError) as error:
        raise SettingsError(
            f"{setting}: {name} could not be downloaded from Hugging Face ({type(error).__name__}). "
            "Check the name and the connection, or give the path of a folder that holds the model."
        ) from error
    return Path(paths[0]).parent


def _convert_atomically(source: Path, target: Path, convert: Callable[[Path, Path], None]) -> None:
    sys.stderr.write("Converting it for this machine\n")
    partial = target.with_name(f"{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    convert(source, partial)
    partial.rename(target)
