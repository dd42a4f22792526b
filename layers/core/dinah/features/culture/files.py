"""Reads the rules from prompts/culture/."""

import json
from pathlib import Path

from dinah.core.errors import SettingsError
from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.rule import ANY_LANGUAGE, Rule
from dinah.personas.front_matter import Markdown, parse_markdown

MAX_RULES = 200
MAX_RULE_BYTES = 48_000  # so that a batch of them, with their earlier versions, fits one DynamoDB transaction


def read_rules(folders: PromptFolders) -> list[Rule]:
    """Raises SettingsError, which names every faulty file with the line."""
    paths = _paths(folders)
    if len(paths) > MAX_RULES:
        raise SettingsError(f"{paths[-1].parent} holds {len(paths)} rules, and the limit is {MAX_RULES}.")
    rules: dict[str, tuple[Rule, str]] = {}
    faults = []
    for path in paths:
        try:
            markdown = parse_markdown(path)
            rule, where = _read_rule(markdown, path), f"{path}, line {markdown.line_of('name')}"
            if rule.key in rules:
                raise SettingsError(
                    f"{where}: the name {rule.name!r} is also in {rules[rule.key][1]}. "
                    "Rename one. To replace a built-in rule, give your file that file's name."
                )
            rules[rule.key] = rule, where
        except SettingsError as error:
            faults.append(str(error))
    if faults:
        raise SettingsError("\n".join(faults))
    return [rule for rule, _ in rules.values()]


def last_changed(folders: PromptFolders) -> float:
    """When a rule was last saved, added or deleted. A deletion shows only in the folder above."""
    paths = [*folders.versions(), *folders.versions("culture"), *_paths(folders)]
    return max(path.stat().st_mtime for path in paths if path.exists())


def _paths(folders: PromptFolders) -> list[Path]:
    return [path for name, path in folders.entries("culture").items() if name.endswith(".md") and name != "readme.md"]


def _read_rule(markdown: Markdown, path: Path) -> Rule:
    if not markdown.fields:
        raise SettingsError(f"{path}, line 1: a rule starts with `name: …` between two lines of ---.")
    size = 0
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode([markdown.fields, markdown.body]):
        # Piece by piece, because YAML's aliases can make a small file stand for a huge value.
        if (size := size + len(piece.encode(errors="replace"))) > MAX_RULE_BYTES:
            raise SettingsError(f"{path}, line 1: the rule is over the limit of {MAX_RULE_BYTES:,} bytes. Split it.")
    return markdown.read_as(Rule, body="content", implied=ANY_LANGUAGE)
