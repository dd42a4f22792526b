"""`dinah init`: asks for the settings that are missing, and adds them to .env."""

import sys
from collections.abc import Callable

import typer

from dinah.cli.answers import ask
from dinah.cli.env_file import ENV_FILE, add_line
from dinah.discord.application import Application
from dinah.discord.rest import Rest
from dinah.domain.clock import Clock
from dinah.domain.errors import SettingsError
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.domain.settings import Settings, local_values
from dinah.personas.library import Library
from dinah.skills.club.choices import default_group

_USUAL_PERSONA = "alisa"


def ask_for_missing() -> None:
    values = local_values()
    folders = PromptFolders(Settings.parse({"DINAH_PROMPTS": values.get("DINAH_PROMPTS", "")}).prompts)
    interview = _Interview(values, Messages(folders))
    try:
        interview.run(Library(folders))
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        if not interview.values.get("DISCORD_TOKEN"):  # with nobody to ask, the rest have defaults
            raise SettingsError(Messages(folders).text("asking.token_needed")) from None


class _Interview:
    def __init__(self, values: dict[str, str], messages: Messages) -> None:
        self.values = values
        self._messages = messages
        self._has_begun = False

    def run(self, library: Library) -> None:
        if not self.values.get("DISCORD_TOKEN"):
            self._ask("DISCORD_TOKEN", "token", secret=True, check=self._check_token)
        if not self.values.get("DINAH_PERSONA"):
            choices = ", ".join(library.persona_ids())
            self._ask(
                "DINAH_PERSONA",
                "persona",
                _USUAL_PERSONA,
                lambda given: library.persona(given.persona),
                choices=choices,
            )
        # A blank answer is saved too, and so is not asked for again.
        if "club" in library.persona(self.values["DINAH_PERSONA"]).file.skills:
            if "DINAH_VJUDGE_GROUP" not in self.values:
                self._ask("DINAH_VJUDGE_GROUP", "group", "", default_group)
            if "DINAH_VJUDGE_IGNORE_ROBOTS" not in self.values:
                self._save("DINAH_VJUDGE_IGNORE_ROBOTS", str(typer.confirm(self._question("robots"))).lower())
        self._ask_for_model()
        if self._has_begun:
            typer.echo(self._messages.text("asking.saved"))

    def _ask_for_model(self) -> None:
        is_set_up = self.values.get("OPENAI_BASE_URL") and self.values.get("DINAH_MODEL")  # as for Ollama, with no key
        if "OPENAI_API_KEY" not in self.values and not is_set_up:
            self._ask("OPENAI_API_KEY", "key", "", secret=True)
            if "OPENAI_BASE_URL" not in self.values:
                self._ask("OPENAI_BASE_URL", "base_url", "")
        has_endpoint = self.values.get("OPENAI_API_KEY") or self.values.get("OPENAI_BASE_URL")
        if has_endpoint and not self.values.get("DINAH_MODEL"):
            self._ask("DINAH_MODEL", "model")

    def _ask(
        self,
        name: str,
        key: str,
        default: str | None = None,
        check: Callable[[Settings], object] = lambda _: None,
        *,
        secret: bool = False,
        **blanks: object,
    ) -> None:
        around = {"DINAH_MODEL": "any", "DINAH_DISCORD_API": self.values.get("DINAH_DISCORD_API", "")}
        question = self._question(key, **blanks)
        answer = ask(question, default, lambda typed: check(Settings.parse(around | {name: typed})), secret=secret)
        self._save(name, answer)

    def _question(self, key: str, **blanks: object) -> str:
        if not self._has_begun:
            self._has_begun = True
            typer.echo(self._messages.text("asking.intro"))
        return self._messages.text(f"asking.{key}", **blanks)

    def _check_token(self, settings: Settings) -> str:
        return Application(settings, Rest(settings.discord_api, settings.discord_token, Clock())).id

    def _save(self, name: str, value: str) -> None:
        """At once, so that an interruption loses no answer."""
        self.values[name] = value
        quoted = value.replace("\\", "\\\\").replace("'", "\\'")
        try:
            add_line(f"{name}='{quoted}'")
        except OSError as error:
            raise SettingsError(f"{ENV_FILE.resolve()} cannot be written ({error.strerror}).") from None
