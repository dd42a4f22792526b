"""What the campus tools take. None takes a person: whose data it is comes from code."""

from pydantic import BaseModel, ConfigDict, Field

from dinah.features.campus.spec import MAX_OPTION_CHARACTERS


class Nothing(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class When(Nothing):
    when: str | None = Field(default=None, max_length=MAX_OPTION_CHARACTERS)


class WhenAndWhere(When):
    campus: str | None = Field(default=None, max_length=MAX_OPTION_CHARACTERS)
