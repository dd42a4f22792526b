"""Checks the operator's prompts folder, and copies it into a stack's build. infra/build.py runs this."""

import shutil
import sys
from pathlib import Path

from dinah.core.errors import DinahError, SettingsError
from dinah.core.files import read_text, read_toml
from dinah.core.prompt_folders import SHIPPED_OVERLAY, PromptFolders
from dinah.core.settings import Settings, local_values
from dinah.operating.scratch import scratch_engine
from dinah.operating.stack_settings import PROMPTS
from dinah.runtime.local import LocalEngine
from dinah.transports.discord.registration import registration

MAX_BYTES, MAX_FILES = 20_000_000, 5000
_LONGEST_DESCRIPTION = 100


def shipped_files(folder: Path) -> dict[Path, Path]:
    """Raises SettingsError past a stack's limit."""
    files = _readable_files(folder)
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise SettingsError(f"{folder} is over a stack's limit of {MAX_BYTES:,} bytes.")
    return files


def _readable_files(folder: Path) -> dict[Path, Path]:
    """By their place in the folder. Only the subfolders that Dinah reads go, without hidden files or code."""
    known = PromptFolders().entries()
    waiting = [path for path in sorted(folder.iterdir()) if path.name.lower() in known]
    files = {}
    for count, path in enumerate(waiting):  # it grows along the way
        if path.is_dir():
            waiting += [each for each in sorted(path.iterdir()) if not each.name.startswith(".")]
        elif path.is_file() and path.suffix != ".py":
            files[path.relative_to(folder)] = path
        if count >= MAX_FILES:
            raise SettingsError(f"{folder} is over the limit of {MAX_FILES:,} files.")
    return files


def check_prompts(engine: LocalEngine) -> None:
    """Reads now all that a turn would read later. Raises SettingsError."""
    for path in _readable_files(engine.settings.prompts).values() if engine.settings.prompts else ():
        if path.suffix.lower() in (".md", ".toml"):
            (read_toml if path.suffix.lower() == ".toml" else read_text)(path)
    for name in {engine.settings.persona, *engine.library.persona_ids()}:
        engine.services.skills.check(engine.library.persona(name).file.skills)
    for rules in engine.services.rules:
        rules.in_files(engine.settings.persona)
    for feature in engine.features.values():
        feature.check_files()
    _check_descriptions(registration(engine.menu.registered(), engine.messages))


def ship(folder: str, package: Path) -> None:
    settings = Settings.parse({PROMPTS: folder})
    if settings.prompts is None:
        return
    files = shipped_files(settings.prompts)
    with scratch_engine(settings) as engine:
        check_prompts(engine)
    for place, path in files.items():
        (package / SHIPPED_OVERLAY / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, package / SHIPPED_OVERLAY / place)


def _check_descriptions(commands: list[dict[str, object]]) -> None:
    for command in commands:
        match command:
            case {"description": str(text), "description_localizations": dict(others)}:
                if not all(1 <= len(each) <= _LONGEST_DESCRIPTION for each in (text, *others.values())):
                    raise SettingsError(
                        f"The description of `{command['name']}` under [commands] in messages/ must have "
                        f"1 to {_LONGEST_DESCRIPTION} characters in every language."
                    )
        if isinstance(options := command.get("options"), list):
            _check_descriptions(options)


if __name__ == "__main__":
    try:
        ship(local_values().get(PROMPTS, ""), Path(sys.argv[1]))
    except (DinahError, OSError) as error:
        sys.exit(f"dinah: {error}")
