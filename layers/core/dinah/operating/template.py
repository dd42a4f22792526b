"""What template.yaml takes, and which setting each of its parameters gives."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dinah.core.errors import SettingsError
from dinah.operating.stack_settings import FIELDS


@dataclass(frozen=True)
class Switch:
    """A true-or-false parameter that gives a setting one of two values."""

    parameter: str
    when_on: str
    when_off: str


class Template:
    def __init__(self, path: Path) -> None:
        document = yaml.load(path.read_text(encoding="utf-8"), _TemplateLoader)  # noqa: S506  (it is a SafeLoader)
        self._conditions = document.get("Conditions", {})
        self.parameters: dict[str, dict[str, Any]] = document["Parameters"]
        self.direct: dict[str, str] = {}
        """The parameter for each setting that is simply a parameter's value."""
        self.switches: dict[str, Switch] = {}
        self.own: set[str] = set()
        """The settings that the stack works out itself."""
        for resource in document["Resources"].values():
            for name, value in resource.get("Properties", {}).get("Environment", {}).get("Variables", {}).items():
                if name in FIELDS:
                    self._sort(name, value)
        self.own -= {*self.direct, *self.switches}

    def default(self, parameter: str) -> str:
        return str(self.parameters[parameter].get("Default", ""))

    def called(self, name: str) -> str:
        """A parameter goes by the name of its setting, if it has one."""
        return next((setting for setting, parameter in self.direct.items() if parameter == name), name)

    def check(self, parameter: str, value: str) -> None:
        """Refuses now what CloudFormation would refuse after the build."""
        rules, called = self.parameters[parameter], self.called(parameter)
        allowed = [str(each) for each in rules.get("AllowedValues", [])]
        low, high = rules.get("MinValue", -math.inf), rules.get("MaxValue", math.inf)
        if not value and "Default" not in rules:
            raise SettingsError(f"{called} is missing. Give it with `--set {called}=…`.")
        if allowed and value not in allowed:
            raise SettingsError(f"{called}: must be one of {', '.join(allowed)}.")
        if not re.fullmatch(rules.get("AllowedPattern", ".*"), value):
            raise SettingsError(f"{called}: {rules.get('ConstraintDescription', 'is not in the form that it takes.')}")
        if rules["Type"] == "Number" and not (
            re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value) and low <= float(value) <= high
        ):
            raise SettingsError(f"{called}: must be a number from {low} to {high}.")

    def _sort(self, name: str, value: object) -> None:
        match value:
            case {"Ref": str(parameter)} if parameter in self.parameters:
                self.direct[name] = parameter
            case {"If": [condition, str(when_on), when_off]} if parameter := self._tested_by(condition):
                self.switches[name] = Switch(parameter, when_on, when_off if isinstance(when_off, str) else "")
            case _:
                self.own.add(name)

    def _tested_by(self, condition: str) -> str:
        match self._conditions[condition]:
            case {"Equals": [{"Ref": str(parameter)}, "true"]}:
                return parameter
        return ""


class _TemplateLoader(yaml.SafeLoader):
    """Reads `!Ref x` as {"Ref": "x"}."""


def _intrinsic(loader: yaml.SafeLoader, tag: str, node: yaml.Node) -> dict[str, object]:
    return {tag: loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value}


_TemplateLoader.add_multi_constructor("!", _intrinsic)
