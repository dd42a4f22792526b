"""The settings that a stack is to have, and where each goes: to a parameter, or to SSM."""

import difflib
import re
from collections.abc import Mapping

from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.operating.stack_settings import FIELDS, NOT_FOR_AWS, PROMPTS, SETTINGS_VERSION, STORE, value_of
from dinah.operating.template import Switch, Template
from dinah.storage.secrets import IN_SSM

MAX_VALUE_BYTES = 4096  # SSM's and CloudFormation's


class StackPlan:
    """It starts as what the stack has, so whatever is not given again stays."""

    def __init__(self, template: Template, parameters: Mapping[str, str], stored: Mapping[str, str]) -> None:
        self.template = template
        self._stored = {name: value for name, value in stored.items() if name in FIELDS}
        self._parameters = {name: value for name, value in parameters.items() if name in template.parameters}
        self.values = {name: parameters.get(parameter, "") for name, parameter in template.direct.items()}
        for name, switch in template.switches.items():
            if parameters.get(switch.parameter) == "true":
                self.values[name] = switch.when_on
        self.values |= self._stored  # SSM wins, as on Lambda
        self.before = dict(self.values)

    def name_for(self, typed: str) -> str:
        """The setting or parameter that is meant, in any letter case. Raises SettingsError."""
        known = {name.upper(): name for name in (*FIELDS, *self.template.parameters)}
        if (name := known.get(typed.strip().upper())) is None:
            close = difflib.get_close_matches(typed.upper(), known, n=1, cutoff=0.75)
            # It is not quoted: a secret may have been pasted in its place.
            hint = f"Did you mean {known[close[0]]}?" if close else "See docs/reference/settings.md."
            raise SettingsError(f"--set was given a name that is no setting and no parameter. {hint}")
        if name in self.template.own or name == SETTINGS_VERSION:
            raise SettingsError(f"{name} cannot be given: the stack sets it itself.")
        if name in NOT_FOR_AWS - {PROMPTS}:
            raise SettingsError(f"{name} has no effect on AWS.")
        return self.template.called(name)

    def applies(self, name: str) -> bool:
        """Whether a machine's own value of it would mean the same on AWS."""
        return name in FIELDS and name not in NOT_FOR_AWS | self.template.own | {STORE}

    def give(self, name: str, value: str) -> None:
        """An empty value brings the default back."""
        value = value.strip()
        if len(value.encode(errors="replace")) > MAX_VALUE_BYTES:
            raise SettingsError(f"{name} is over the limit of {MAX_VALUE_BYTES:,} bytes.")
        if name in FIELDS:
            if name not in self.template.direct and re.search(r"\{\{.*\}\}", value, re.DOTALL):
                raise SettingsError(f"{name} holds {{{{…}}}}, which SSM refuses. Put a space between the braces.")
            self.values[name] = value
            return
        self._parameters[name] = value = value or self.template.default(name)
        self.template.check(name, value)
        for setting, switch in self.template.switches.items():
            if switch.parameter == name and (value == "true") != self._is_on(setting, switch):
                self.values[setting] = switch.when_on if value == "true" else ""

    def parameter(self, name: str) -> str:
        """One that gives no setting."""
        return self._parameters.get(name, self.template.default(name))

    def parameters(self, settings: Settings) -> dict[str, str]:
        """Every parameter's value. `settings` are `values`, parsed: Dinah reads more spellings than AWS does."""
        template = self.template
        chosen = {name: self.parameter(name) for name in template.parameters}
        for name, parameter in template.direct.items():
            chosen[parameter] = _spelt(settings, name) if self.values.get(name) else template.default(parameter)
        for name, switch in template.switches.items():
            chosen[switch.parameter] = str(self._is_on(name, switch, _spelt(settings, name))).lower()
        for parameter, value in chosen.items():
            template.check(parameter, value)
        return chosen

    def for_ssm(self, settings: Settings) -> dict[str, str]:
        """Empty for what must go: it is no longer set, or it would hide a parameter."""
        kept = {name: value for name, value in self.values.items() if value and name not in self.template.direct}
        for name, switch in self.template.switches.items():
            if _spelt(settings, name) in (switch.when_on, switch.when_off) and switch.when_on != IN_SSM:
                kept.pop(name, None)
        return dict.fromkeys(self._stored, "") | kept

    def _is_on(self, name: str, switch: Switch, spelt: str | None = None) -> bool:
        value = self.values.get(name, "")
        return bool(value) if switch.when_on == IN_SSM else (spelt or value.lower()) == switch.when_on


def _spelt(settings: Settings, name: str) -> str:
    match value_of(settings, name):
        case None:
            return ""
        case bool(flag):
            return str(flag).lower()
        case float(number):
            return f"{number:f}".rstrip("0").rstrip(".")
        case frozenset(items):
            return ",".join(sorted(items))
        case other:
            return str(other)  # a secret comes out as asterisks
