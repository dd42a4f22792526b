import json
from enum import StrEnum

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from dinah.core.errors import SettingsError
from dinah.core.incoming import Asker
from dinah.core.prompt_folders import PromptFolders
from dinah.core.typed_tools import TypedTool, TypedToolset


class Colour(StrEnum):
    RED = "red"


class Paint(BaseModel):
    title: str
    colours: list[Colour] | None = None


ASKER = Asker(user="ana", server=None)


def test_every_skills_schemas_are_valid_and_in_a_fixed_order(bot):
    skills = bot.engine.services.skills
    names = list(skills.toolsets)

    schemas = skills.toolkit(names, ASKER).schemas

    assert json.dumps(schemas) == json.dumps(skills.toolkit(names[::-1], ASKER).schemas)
    assert len(schemas) == sum(len(each.tools(ASKER)) for each in skills.toolsets.values())
    for schema in schemas:
        Draft202012Validator.check_schema(schema["function"]["parameters"])


def test_references_and_unions_are_written_out(tmp_path):
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills/art.toml").write_text('[tools.paint]\nabout="P"\narguments.title="T"\narguments.colours="C"')

    [tool] = TypedToolset(PromptFolders(tmp_path), "art", [TypedTool("paint", Paint, None)]).tools(ASKER)

    assert tool.parameters == {
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string", "description": "T"},
            "colours": {"type": "array", "items": {"type": "string", "enum": ["red"]}, "description": "C"},
        },
    }


def test_a_missing_description_is_named():
    with pytest.raises(SettingsError, match=r"tools\.paint\.arguments\.title"):
        TypedToolset(PromptFolders(), "art", [TypedTool("paint", Paint, None)]).tools(ASKER)
