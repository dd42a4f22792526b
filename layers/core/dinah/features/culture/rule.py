"""A rule of conduct, and the checks that it declares. docs/authors/rules.md describes each field."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dinah.core.folding import fold
from dinah.features.culture.spec import MAX_NAME_CHARACTERS, MAX_PHRASE_CHARACTERS
from dinah.features.culture.words import MAX_SPELLINGS, count_spellings, read_words, spoken
from dinah.personas.persona import CommaSeparated

ANY_LANGUAGE = "any"
MAX_CONTENT_CHARACTERS = 8000
MAX_CHECKS = 20
MAX_PHRASES = 500
_MAX_LANGUAGES = 30

Kind = Literal["opens_with", "closes_with", "follows", "bold", "never_says", "same_language"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def _listed(value: Any) -> Any:
    """One value without brackets is a list of one."""
    return ([value] if value.strip() else []) if isinstance(value, str) else value


def _parted(value: Any) -> Any:
    return value.split("،") if isinstance(value, str) and "،" in value else _listed(value)


def _by_language(value: Any) -> Any:
    return value if isinstance(value, dict) else {ANY_LANGUAGE: value}


def _phrase(text: str) -> str:
    if not read_words(text.replace("|", " ")):
        raise ValueError("needs a word or a symbol")
    if count_spellings(text) > MAX_SPELLINGS:
        raise ValueError(f"has more than {MAX_SPELLINGS} spellings: split the phrase in two")
    return text


def _formula(text: str) -> str:
    if not spoken(read_words(text)) or "\n" in text or "`" in text:
        raise ValueError("needs a word or an emoji, on one line and without backticks")
    return text


def _name(text: str) -> str:
    if not any(each.isalnum() for each in text) or any(each in text for each in "*`⟦⟧"):
        raise ValueError("needs a letter or a digit, and may not hold * or `")
    return " ".join(text.split())


_Text = Annotated[str, Field(max_length=MAX_PHRASE_CHARACTERS)]
_Many = Field(min_length=1, max_length=MAX_PHRASES)
_ByLanguage = (BeforeValidator(_by_language), Field(max_length=_MAX_LANGUAGES))
_Phrases = Annotated[list[Annotated[_Text, AfterValidator(_phrase)]], BeforeValidator(_parted), _Many]
_Formulas = Annotated[list[Annotated[_Text, AfterValidator(_formula)]], BeforeValidator(_listed), _Many]
Forms = Annotated[dict[str, _Phrases], *_ByLanguage]
Formulas = Annotated[dict[str, _Formulas], *_ByLanguage]
"""The first of a language is the one that code writes. Any of them is accepted from the model."""


class _RuleModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)


class RuleCheck(_RuleModel):
    opens_with: Formulas = {}
    closes_with: Formulas = {}
    follows: Formulas = {}
    after: Forms = {}
    after_title: Forms = {}
    """Titles that others may bear. Code is sure of one only if it opens a sentence and nobody else has been named."""
    after_short: Forms = {}
    """Names that other people have too, which only the model can judge."""
    together: Formulas = {}
    """Accepted in place of `follows`, once, after a list of names."""
    bold: Forms = {}
    never_says: Forms = {}
    same_language: bool = False

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind))

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError(f"a check starts with a dash and holds exactly one of {', '.join(KINDS)}")
        if bool(self.follows) != bool(self.after or self.after_title or self.after_short) or (
            self.together and not self.follows
        ):
            raise ValueError("`follows` and `after` go together: the words to add, and the names that they follow")
        return self


class Namesakes(_RuleModel):
    """What tells a name that a `follows` check means from someone else's."""

    near: Forms = {}
    not_after: Forms = {}
    not_before: Forms = {}
    not_in: Forms = {}
    ends_before: Forms = {}


class Rule(_RuleModel):
    name: Annotated[str, Field(max_length=MAX_NAME_CHARACTERS), AfterValidator(_name)]
    summary: _Text = ""
    categories: Annotated[list[str], CommaSeparated] = []
    notes: Annotated[list[str], BeforeValidator(_listed)] = []
    personas: Annotated[list[Annotated[str, AfterValidator(str.lower)]], CommaSeparated] | None = None
    """None: all of them."""
    checks: Annotated[list[RuleCheck], BeforeValidator(_listed), Field(max_length=MAX_CHECKS)] = []
    namesakes: Namesakes = Namesakes()
    small_talk: Forms = {}
    """A message made only of these is answered without the rule's opening and closing."""
    content: Annotated[str, Field(min_length=1, max_length=MAX_CONTENT_CHARACTERS)]

    @property
    def key(self) -> str:
        return key_of(self.name)

    def binds(self, persona_id: str) -> bool:
        return self.personas is None or persona_id in self.personas

    def to_data(self) -> dict[str, Any]:
        always: dict[str, Any] = {"summary": "", "categories": [], "notes": [], "personas": None, "checks": []}
        return {"name": self.name} | always | self.model_dump(exclude_defaults=True)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """Leaves out what only the store, or a later Dinah, knows."""
        checks = [check for check in data.get("checks", []) if check.keys() & set(KINDS)]
        return cls.model_validate(data | {"checks": checks}, extra="ignore")


def key_of(name: str) -> str:
    return " ".join(fold(name).split())
