"""Gathers a stack's settings: what it has, then this machine's, then --set, and last the operator's answers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import typer

from dinah.cli.answers import ask
from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.messages import Messages
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import Settings
from dinah.llm.providers import OPENAI_URL
from dinah.operating.discord_app import DiscordApp
from dinah.operating.plan import StackPlan
from dinah.operating.relay_choice import Relay
from dinah.operating.stack_settings import BASE_URL, FIELDS, KEY, KEYS, MODEL, PROMPTS, SECRETS, TOKEN
from dinah.personas.library import Library

_DISCORD_API, _PERSONA, _PUBLIC_KEY = "DINAH_DISCORD_API", "DINAH_PERSONA", "DISCORD_PUBLIC_KEY"
_EMAIL = "AlarmEmail"


class SetupQuestions:
    def __init__(self, plan: StackPlan, here: Mapping[str, str], *, may_ask: bool) -> None:
        self._plan, self._may_ask = plan, may_ask
        self._here = {name: value.strip() for name, value in here.items() if name in FIELDS and value.strip()}
        self._messages = Messages(PromptFolders())
        self._given: set[str] = set()
        self._taken: set[str] = set()
        self._reset: set[str] = set()
        self.prompts: str | None = self._here.get(PROMPTS)
        """None keeps those that are deployed, and an empty one ships none."""

    def text(self, key: str, /, **values: object) -> str:
        return self._messages.text(f"operator.setup.{key}", **values)

    def take_all_here(self) -> None:
        for name, value in self._here.items():
            if self._plan.applies(name):
                self._plan.give(name, value)
        for pair in KEYS.items():
            for name in pair if self._here.keys() & pair else ():  # a key is for one endpoint
                self._plan.give(name, self._here.get(name, ""))
                self._taken.add(name)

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
                self._reset |= set() if value.strip() else {name}

    def find_application(self, clock: Clock) -> DiscordApp:
        """Of the stack's token, or else of this machine's, or else of one that is asked for."""
        values = self._plan.values
        self._borrow(TOKEN, _DISCORD_API)

        def look_up(token: str) -> DiscordApp:
            return DiscordApp(Settings.parse({TOKEN: token, _DISCORD_API: values.get(_DISCORD_API, "")}), clock)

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

    def keep_keys_to_their_addresses(self) -> None:
        """For an upgrade, before any key is tried: an old key goes to no new host, and a new key to no old one."""
        values, before = self._plan.values, self._plan.before
        for address, key in KEYS.items():
            host, has_key = _host(values.get(address)), bool(values.get(key))
            # A key alone, with no model, is only being handed over. With a model, it says that it is OpenAI's.
            knows_its_host = key in self._here and self._here.keys() & {address, MODEL}
            is_for_here = knows_its_host and values.get(key) == self._here[key] != before.get(key)
            if is_for_here and host != _host(self._here.get(address)) and address not in self._given:
                raise SettingsError(self.text("key_for_other", key=key, address=address, host=host))
            is_key_chosen = key in self._given or (key in self._taken and address not in self._given)
            if has_key and host != _host(before.get(address)) and not is_key_chosen:
                if knows_its_host and host == _host(self._here.get(address)):
                    self._plan.give(key, self._here[key])
                elif self._may_ask:
                    self._plan.give(key, self._ask(key, self.text("key_for", host=host), ""))
                else:
                    raise SettingsError(self.text("address_for_other", key=key, address=address, host=host))

    def was_given(self, name: str) -> bool:
        return name in self._given

    def was_reset(self, name: str) -> bool:
        return name in self._reset

    def find_alarms(self, bill_alert: int | None, *, was_offered: bool) -> int | None:
        """Settles where alarms go, and returns the bill to be warned of. None leaves that alert as it is."""
        plan, offers = self._plan, self._may_ask and not was_offered
        if not plan.parameter(_EMAIL) and (bill_alert or (offers and _EMAIL not in self._given)):
            if not self._may_ask:
                raise SettingsError(f"--bill-alert needs an address to write to. Add `--set {_EMAIL}=you@example.org`.")
            self._ask(_EMAIL, self.text("alarms.email"), None if bill_alert else "", partial(plan.give, _EMAIL))
        if not plan.parameter(_EMAIL):
            typer.echo(self.text("alarms.none"))
        elif bill_alert is None and offers:
            return int(self._ask(_EMAIL, self.text("alarms.bill"), "10", _dollars).strip("$ ")) or None
        return bill_alert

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


def _host(address: str | None) -> str:
    return urlsplit(address or OPENAI_URL).netloc.rpartition("@")[2].lower()


def _dollars(typed: str) -> None:
    if not (amount := typed.strip("$ ")).isdecimal() or len(amount) > 6:
        raise SettingsError("Give a whole number of dollars, or 0 for no alert.")
