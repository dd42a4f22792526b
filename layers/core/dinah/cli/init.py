"""`dinah init`: asks for the settings that are missing, and adds them to .env."""

import sys
from collections.abc import Callable

import typer

from dinah.cli import answers
from dinah.cli.env_file import ENV_FILE, add_line
from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings, local_values
from dinah.personas.library import Library
from dinah.runtime import features
from dinah.transports.discord.application import Application
from dinah.transports.discord.rest import DiscordClient

_USUAL_PERSONA = "alisa"


def ask_for_missing() -> None:
    values = local_values()
    folders = PromptFolders(Settings.parse({"DINAH_PROMPTS": values.get("DINAH_PROMPTS", "")}).prompts)
    interview = Interview(values, Messages(folders))
    try:
        interview.run(Library(folders))
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        if not interview.values.get("DISCORD_TOKEN"):  # with nobody to ask, the rest have defaults
            raise SettingsError(Messages(folders).text("asking.token_needed")) from None


class Interview:
    def __init__(self, values: dict[str, str], messages: Messages) -> None:
        self.values = values
        self._messages = messages
        self._has_begun = False

    def run(self, library: Library) -> None:
        if not self.values.get("DISCORD_TOKEN"):
            self.ask("DISCORD_TOKEN", "token", secret=True, check=self._check_token)
        if not self.values.get("DINAH_PERSONA"):
            choices = ", ".join(library.persona_ids())
            self.ask(
                "DINAH_PERSONA",
                "persona",
                _USUAL_PERSONA,
                lambda given: library.persona(given.persona),
                choices=choices,
            )
        skills = library.persona(self.values["DINAH_PERSONA"]).file.skills
        for name, module in features.modules("cli").items():
            if name in skills and hasattr(module, "ask_for_settings"):
                module.ask_for_settings(self)
        self._ask_for_model()
        if self._has_begun:
            typer.echo(self._messages.text("asking.saved"))

    def _ask_for_model(self) -> None:
        is_set_up = self.values.get("OPENAI_BASE_URL") and self.values.get("DINAH_MODEL")  # as for Ollama, with no key
        if "OPENAI_API_KEY" not in self.values and not is_set_up:
            self.ask("OPENAI_API_KEY", "key", "", secret=True)
            if "OPENAI_BASE_URL" not in self.values:
                self.ask("OPENAI_BASE_URL", "base_url", "")
        has_endpoint = self.values.get("OPENAI_API_KEY") or self.values.get("OPENAI_BASE_URL")
        if has_endpoint and not self.values.get("DINAH_MODEL"):
            self.ask("DINAH_MODEL", "model")

    def ask(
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
        question = self.question(key, **blanks)
        answer = answers.ask(
            question,
            default,
            lambda typed: check(features.checked(Settings.parse(around | {name: typed}))),
            secret=secret,
        )
        self.save(name, answer)

    def question(self, key: str, **blanks: object) -> str:
        if not self._has_begun:
            self._has_begun = True
            typer.echo(self._messages.text("asking.intro"))
        return self._messages.text(f"asking.{key}", **blanks)

    def _check_token(self, settings: Settings) -> str:
        return Application(settings, DiscordClient(settings.discord_api, settings.discord_token, Clock())).id

    def save(self, name: str, value: str) -> None:
        """At once, so that an interruption loses no answer."""
        self.values[name] = value
        quoted = value.replace("\\", "\\\\").replace("'", "\\'")
        try:
            add_line(f"{name}='{quoted}'")
        except OSError as error:
            raise SettingsError(f"{ENV_FILE.resolve()} cannot be written ({error.strerror}).") from None
