"""`dinah persona new` and `import`"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import typer

from dinah.cli.env_file import add_line
from dinah.cli.startup import read_settings
from dinah.core.errors import Refused, SettingsError
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.personas.cards.card import plain_name
from dinah.personas.cards.containers import MAX_FILE_BYTES
from dinah.personas.cards.importer import chosen_handle, read_import
from dinah.personas.cards.writer import card_files, scaffold_files, write_folder
from dinah.personas.library import Library

_USUAL_FOLDER = Path("my-prompts")


def create_persona(name: str) -> None:
    with _own_prompts() as prompts:
        handle = chosen_handle(name)
        folder = prompts.folder_for(handle, if_there="operator.cards.exists")
        prompts.write(folder, scaffold_files(prompts.folders, plain_name(name)))
        prompts.say("operator.cards.created", profile=folder / "profile/character.md", handle=handle)


def import_persona(file: Path, name: str | None, *, replace: bool) -> None:
    with _own_prompts() as prompts:
        imported = read_import(_read(file), Library(prompts.folders).words)
        handle = chosen_handle(name or imported.persona.name)
        folder = prompts.folder_for(handle, if_there=None if replace else "operator.cards.exists_or_replace")
        prompts.write(folder, card_files(imported))
        if imported.encoding:
            prompts.say("operator.cards.read_as", encoding=imported.encoding)
        typer.echo(imported.report(prompts.messages))
        prompts.say("operator.cards.written", folder=folder, handle=handle)


class _OwnPrompts:
    """The operator's folder, which may not exist yet."""

    def __init__(self, chosen: Path | None) -> None:
        self._is_chosen = chosen is not None
        self._root = chosen or _USUAL_FOLDER
        self.folders = PromptFolders(self._root)
        self.messages = Messages(self.folders)

    def folder_for(self, handle: str, *, if_there: str | None) -> Path:
        """Raises Refused, with `if_there` when the folder exists."""
        if PromptFolders().find("personas", handle):  # the two would be read as one
            raise Refused("operator.cards.built_in", handle=handle)
        there = self.folders.find("personas", handle)
        if there and if_there:
            raise Refused(if_there, folder=there)
        _built_in, *own = self.folders.versions("personas")
        return there or (own[-1] if own else self._root / "personas") / handle

    def write(self, folder: Path, files: Mapping[str, str]) -> None:
        write_folder(folder, files)
        if self._is_chosen:
            return
        line = f"DINAH_PROMPTS={self._root}"
        try:
            add_line(line)
            self.say("operator.cards.env_written", line=line)
        except OSError:
            self.say("operator.cards.env_not_written", line=line)

    def say(self, key: str, **values: object) -> None:
        typer.echo(self.messages.text(key, **values))


@contextmanager
def _own_prompts() -> Iterator[_OwnPrompts]:
    prompts = _OwnPrompts(read_settings().prompts)
    try:
        yield prompts
    except Refused as refused:
        raise SettingsError(prompts.messages.refusal(refused)) from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
