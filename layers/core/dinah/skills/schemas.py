"""A skill's tools in the shape of OpenAI's `tools`, using only the parts of JSON Schema that every provider takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinah.domain.errors import SettingsError
from dinah.domain.files import PromptFolders
from dinah.skills.skill import Tool

_KEPT = ("type", "enum", "minimum", "maximum", "required")


def tool_schemas(folders: PromptFolders, skill: str, tools: Sequence[Tool]) -> list[dict[str, Any]]:
    """In the order of their names, because the list is part of the prompt's cached prefix."""
    texts = folders.table("skills", f"{skill}.toml")
    try:
        return [_function(tool, texts) for tool in sorted(tools, key=lambda tool: tool.name)]
    except KeyError as missing:
        raise SettingsError(f"prompts/skills/{skill}.toml has no {missing}. Add it.") from None


def _function(tool: Tool, texts: Mapping[str, str]) -> dict[str, Any]:
    schema = tool.arguments.model_json_schema()
    parameters = _simplified(schema, schema.get("$defs", {}))
    for name, argument in parameters["properties"].items():
        argument["description"] = texts[f"tools.{tool.name}.arguments.{name}"]
    about = f"{texts[f'tools.{tool.name}.about']} {texts.get(f'tools.{tool.name}.limits', '')}".strip()
    return {"type": "function", "function": {"name": tool.name, "description": about, "parameters": parameters}}


def _simplified(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:
        return _simplified(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:  # an optional argument is one that is not required
        return _simplified(next(each for each in schema["anyOf"] if each.get("type") != "null"), definitions)
    simple = {key: schema[key] for key in _KEPT if key in schema}
    if "const" in schema:
        simple["enum"] = [schema["const"]]
    if "items" in schema:
        simple["items"] = _simplified(schema["items"], definitions)
    if "properties" in schema:
        simple["properties"] = {name: _simplified(each, definitions) for name, each in schema["properties"].items()}
    return simple
