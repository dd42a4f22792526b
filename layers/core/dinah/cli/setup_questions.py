"""Gathers a stack's settings: what it has, then this machine's, then --set, and last the operator's answers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import typer

from dinah.cli.answers import ask
from dinah.domain.clock import Clock
from dinah.domain.errors import SettingsError
from dinah.domain.files import PromptFolders
from dinah.domain.messages import Messages
from dinah.domain.settings import Settings
from dinah.operating.names import BASE_URL, FIELDS, KEY, MODEL, PROMPTS, SECRETS, TOKEN
from dinah.operating.plan import Plan
from dinah.operating.relaying import Relay
from dinah.operating.trials import Portal
from dinah.personas.library import Library

_DISCORD_API, _PERSONA, _PUBLIC_KEY = "DINAH_DISCORD_API", "DINAH_PERSONA", "DISCORD_PUBLIC_KEY"


class Questions:
    def __init__(self, plan: Plan, here: Mapping[str, str], *, may_ask: bool) -> None:
        self._plan, self._may_ask = plan, may_ask
        self._here = {name: value.strip() for name, value in here.items() if name in FIELDS and value.strip()}
        self._messages = Messages(PromptFolders())
        self._given: set[str] = set()
        self.prompts: str | None = self._here.get(PROMPTS)
        """None keeps those that are deployed, and an empty one ships none."""

    def text(self, key: str, /, **values: object) -> str:
        return self._messages.text(f"operator.setup.{key}", **values)

    def take_all_here(self) -> None:
        for name, value in self._here.items():
            if self._plan.applies(name):
                self._plan.give(name, value)
        for name in (BASE_URL, KEY) if self._here.keys() & {BASE_URL, KEY} else ():  # a key is for one endpoint
            self._plan.give(name, self._here.get(name, ""))

    def take_flags(self, flags: Sequence[str]) -> None:
        for flag in flags:
            typed, has_value, value = flag.partition("=")
            name = self._plan.name_for(typed)
            if name in SECRETS and value.strip():
                raise SettingsError(
                    f"{name} is a secret, and others can see a command line. Write `--set {name}` alone: "
                    "it is then taken from the environment or .env, or asked for."
                )
            if not has_value:
                value = self._here.get(name) or self._ask(name, name)
            if name == PROMPTS:
                self.prompts = value.strip()
            else:
                self._plan.give(name, value)
                self._given.add(name)

    def find_application(self, clock: Clock) -> Portal:
        """Of the stack's token, or else of this machine's, or else of one that is asked for."""
        values = self._plan.values
        self._borrow(TOKEN, _DISCORD_API)

        def look_up(token: str) -> Portal:
            return Portal(Settings.parse({TOKEN: token, _DISCORD_API: values.get(_DISCORD_API, "")}), clock)

        if not values.get(TOKEN):
            self._plan.give(TOKEN, self._ask(TOKEN, self._messages.text("asking.token"), check=look_up))
        try:
            portal = look_up(values[TOKEN])
        except SettingsError as error:
            raise SettingsError(f"{error} {self.text('new_secret', name=TOKEN)}") from None
        for name, right in ((_PUBLIC_KEY, portal.public_key), ("DISCORD_APPLICATION_ID", portal.id)):
            if name in self._given and values[name].lower() not in ("", right.lower()):
                raise SettingsError(f"{name} is not that of the token's application. Leave it out: it is looked up.")
            if values.get(name) or name == _PUBLIC_KEY:
                self._plan.give(name, right)
        return portal

    def find_model(self) -> None:
        """For a new stack. This machine's key goes only to the endpoint that it is for."""
        values = self._plan.values
        if BASE_URL not in self._here or values.get(BASE_URL, "") in ("", self._here[BASE_URL]):
            if KEY in self._here and KEY not in self._given:
                self._plan.give(KEY, "")  # one that an earlier stack left in SSM may be another provider's
            self._borrow(BASE_URL, KEY, MODEL)
        if self._may_ask:
            if not values.get(BASE_URL) and values.get(KEY, "") != self._here.get(KEY):
                self._plan.give(BASE_URL, self._ask(BASE_URL, self.text("base_url"), ""))
            if not values.get(KEY):
                self._plan.give(KEY, self._ask(KEY, self.text("key"), "" if values.get(BASE_URL) else None))
        if not (values.get(BASE_URL) or values.get(KEY)):
            raise SettingsError(f"A stack needs a hosted model. Put {KEY} or {BASE_URL} in the environment or .env.")
        if not values.get(MODEL):
            self._plan.give(MODEL, self._ask(MODEL, self._messages.text("asking.model")))

    def offer_the_rest(self) -> None:
        """For a new stack: this machine's other settings go only if the operator says so."""
        names = sorted(name for name in self._here if self._plan.applies(name) and not self._plan.values.get(name))
        names = [name for name in names if name not in {*self._given, BASE_URL, KEY}]
        if names and self._may_ask and self.agrees("take_the_rest", names=", ".join(names)):
            self._borrow(*names)
        elif names and not self._may_ask:
            typer.echo(self.text("left_here", names=", ".join(names)))

    def find_persona(self, prompts: Path) -> None:
        if self._may_ask and not self._plan.values.get(_PERSONA):
            library = Library(PromptFolders(prompts))
            question = self._messages.text("asking.persona", choices=", ".join(library.persona_ids()))
            self._plan.give(_PERSONA, self._ask(_PERSONA, question, Settings.parse({}).persona, library.persona))

    def find_relay(self) -> Relay | None:
        """None if nobody can be asked."""
        if not self._may_ask:
            return None
        typer.echo(self.text("relay.about"))
        if not self.agrees("relay.wanted", default=False):
            return Relay.NONE
        return Relay.AWS if self.agrees("relay.on_aws", default=False) else Relay.ELSEWHERE

    def agrees(self, key: str, /, *, default: bool = True, **values: object) -> bool:
        return not self._may_ask or typer.confirm(self.text(key, **values), default)

    def _borrow(self, *names: str) -> None:
        for name in names:
            if name in self._here and name not in self._given and not self._plan.values.get(name):
                self._plan.give(name, self._here[name])

    def _ask(self, name: str, question: str, default: str | None = None, check: Callable[[str], object] = str) -> str:
        if not self._may_ask:
            raise SettingsError(
                f"{name} is missing. Put it in the environment or .env, or leave out --yes to be asked."
            )
        return ask(question, default, check, secret=name in SECRETS)
