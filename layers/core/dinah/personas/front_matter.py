"""Markdown files that may open with YAML front matter."""

import re
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from dinah.core.errors import SettingsError
from dinah.core.files import read_text, with_plain_spaces

_FRONT_MATTER = re.compile(r"\A(\s*---[ \t]*\n)(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_MOST_FAULTS_SHOWN = 5
_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a field here: check its spelling",
    "model_type": "must be lines of `name: value`",
    "string_type": "must be text: put a value that holds : in quotes",
    "tuple_type": "must be a list of texts, such as [one, two]",
    "too_short": "is empty",
    "string_too_short": "is empty",
}

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Markdown:
    path: Path
    fields: dict[str, Any]
    """By lower-case name, with every scalar as text."""
    body: str
    root: yaml.Node | None = None
    first_line: int = 1
    last_line: int = 1

    def line_of(self, *place: str | int) -> int:
        """The line of the field at that path of names and positions, or of the nearest one around it."""
        node, line = self.root, self.first_line
        for step in place:
            if found := _children(node).get(step):
                line, node = self.first_line + found[0].start_mark.line, found[1]
        return line

    def read_as(self, model: type[Model], *, body: str, implied: str = "") -> Model:
        """With the body as the field of that name. Raises SettingsError, with each fault's line.

        `implied` is a key that the model adds by itself, so a fault's place leaves it out.
        """
        if body in self.fields:
            raise SettingsError(f"{self.path}, line {self.line_of(body)}: the {body} goes below the second ---.")
        try:
            return model.model_validate(self.fields | {body: self.body})
        except ValidationError as error:
            faults = []
            for fault in error.errors()[:_MOST_FAULTS_SHOWN]:
                place = fault["loc"]
                line = self.last_line if place == (body,) else self.line_of(*place)
                field = ".".join(part for part in place if isinstance(part, str) and part != implied)
                cause = _CAUSES.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
                faults.append(f"{self.path}, line {line}: {field}: {cause.replace('Input should', 'should')}.")
            raise SettingsError("\n".join(faults)) from None


@lru_cache(maxsize=256)
def _load(text: str) -> tuple[yaml.Node | None, Any]:
    """Kept, because YAML is slow to parse and the files are read anew whenever the settings change."""
    loader = _FrontMatterLoader(text)
    root = loader.get_single_node()
    return root, loader.construct_document(root) if root else {}


def parse_markdown(path: Path) -> Markdown:
    text = read_text(path)
    match = _FRONT_MATTER.match(text)
    if match is None:
        if text.lstrip().startswith("---"):
            raise SettingsError(f"{path}, line 1: the front matter is never closed. End it with a line of ---.")
        return Markdown(path, {}, text.strip())
    first_line = match[1].count("\n") + 1
    try:
        root, fields = _load(with_plain_spaces(match[2]))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + (mark.line if mark else match[2].count("\n", 0, getattr(error, "position", 0)))
        problem = getattr(error, "problem", "not valid YAML")
        hint = " Use spaces, not tabs." if r"'\t'" in problem else " Put a value that holds : or # in quotes."
        raise SettingsError(f"{path}, line {line}: {problem}.{'' if isinstance(error, _Repeated) else hint}") from None
    if not isinstance(fields, dict):
        raise SettingsError(f"{path}, line {first_line}: the front matter must be lines of `name: value`.")
    last_line = first_line + match[2].count("\n")
    return Markdown(path, deepcopy(fields), text[match.end() :].strip(), root, first_line, last_line)


class _Repeated(yaml.MarkedYAMLError):
    pass


class _FrontMatterLoader(yaml.BaseLoader):
    """Builds only text, lists and maps. YAML's own would let a repeated name silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        fields: dict[str, Any] = {}
        for key, value in node.value:
            if (name := str(self.construct_scalar(key)).lower()) in fields:
                raise _Repeated(problem=f"{name} is given twice", problem_mark=key.start_mark)
            fields[name] = self.construct_object(value, deep=deep)
        return fields

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> list[Any]:
        """In brackets, and outside quotes, Arabic's comma parts the items as YAML's own does."""
        items: list[Any] = []
        for child in node.value:
            if node.flow_style and isinstance(child, yaml.ScalarNode) and not child.style:
                items += filter(None, map(str.strip, child.value.split("،")))
            else:
                items.append(self.construct_object(child, deep=deep))
        return items


def _children(node: yaml.Node | None) -> dict[str | int, tuple[yaml.Node, yaml.Node]]:
    """Where each child starts, and its value."""
    if isinstance(node, yaml.MappingNode):
        return {key.value.lower(): (key, value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {position: (item, item) for position, item in enumerate(node.value)}
    return {}
