"""The fields of a card that Dinah uses, under the specification's names. A server's character is stored like this."""

import re
from typing import Annotated, Any, TypeVar

import regex
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from dinah.core.errors import Refused
from dinah.core.patterns import deferred
from dinah.personas.persona import MAX_LORE_ENTRIES, MAX_NAME_LENGTH

MAX_TEXT_BYTES = 300_000  # so that it fits one record
_MAX_KEYS = 200
_MAX_KEYS_IN_ALL = 10_000  # each is looked for on every turn
_MAX_GREETINGS = 100
_MAX_HANDLE_LENGTH = 40

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")
# A name is shown in the AI notice, which Discord's markup or a change of direction could hide.
_NOT_IN_A_NAME = deferred(r"[*_~|`\\<>\[\]{}@#:/\p{Bidi_Control}]")


def _clean(value: object) -> object:
    """Only code writes in ⟦ ⟧, so a card can't forge a note."""
    if not isinstance(value, str):
        return value
    return _CONTROL.sub("", _LINE_END.sub("\n", value)).replace("⟦", "[").replace("⟧", "]").strip()


def plain_name(text: str) -> str:
    words = _NOT_IN_A_NAME.sub(" ", str(_clean(text[: 10 * MAX_NAME_LENGTH]))).split()
    return " ".join(words)[:MAX_NAME_LENGTH].strip()


def handle_for(name: str) -> str:
    """What a character is chosen by, and its folder's name: letters, digits and hyphens. It may be empty."""
    words = regex.findall(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*", name.lower())
    return "-".join(words)[:_MAX_HANDLE_LENGTH].rstrip("-")


def listed(value: object) -> object:
    """Apps write a list as a list, as a table by number, or as its only item."""
    items = list(value.values()) if isinstance(value, dict) else [value] if isinstance(value, str) else value
    return [each for each in items if each is not None] if isinstance(items, list) else items


_Text = Annotated[str, BeforeValidator(_clean)]
_Name = Annotated[_Text, AfterValidator(plain_name)]
_Keys = Annotated[list[_Text], Field(max_length=_MAX_KEYS, fail_fast=True), BeforeValidator(listed)]
_Greetings = Annotated[list[_Text], Field(max_length=_MAX_GREETINGS, fail_fast=True), BeforeValidator(listed)]


class _CardModel(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        return {name.lower(): value for name, value in fields.items() if value not in (None, "", [], {})}

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


_Model = TypeVar("_Model", bound=_CardModel)


class EntryExtensions(_CardModel):
    """Where SillyTavern keeps what the specification lacks."""

    case_sensitive: bool = False
    match_whole_words: bool = False
    selectivelogic: int = Field(default=0, ge=0, le=3)
    probability: float = 100
    useprobability: bool = True


class BookEntry(_CardModel):
    # `use_regex` is not read: SillyTavern sets it on every entry, whatever the keys are.
    content: _Text = ""
    keys: _Keys = []
    secondary_keys: _Keys = []
    selective: bool = False
    enabled: bool = True
    constant: bool = False
    case_sensitive: bool | None = None
    insertion_order: float = 0
    priority: float | None = None
    position: _Text = "before_char"
    extensions: EntryExtensions = EntryExtensions()


class Book(_CardModel):
    scan_depth: int | None = None
    token_budget: int | None = None
    recursive_scanning: bool = False
    entries: Annotated[
        list[BookEntry], Field(max_length=MAX_LORE_ENTRIES, fail_fast=True), BeforeValidator(listed)
    ] = []


class Card(_CardModel):
    name: _Name = ""
    nickname: _Name = ""
    description: _Text = ""
    personality: _Text = ""
    scenario: _Text = ""
    first_mes: _Text = ""
    mes_example: _Text = ""
    system_prompt: _Text = ""
    post_history_instructions: _Text = ""
    character_note: _Text = ""
    """SillyTavern's, which it keeps under `extensions`."""
    called: list[str] = []
    """The words that an admin has chosen to call it by. No file sets them."""
    alternate_greetings: _Greetings = []
    group_only_greetings: _Greetings = []
    character_book: Book = Book()


def read_card(fields: dict[str, Any], other_name: str = "") -> Card:
    """`other_name` is for a card that has none. Raises Refused."""
    card = _validated(Card, fields)
    if not (card.description or card.personality or card.scenario or card.system_prompt or card.first_mes):
        raise Refused("cards.empty" if handle_for(card.name) else "cards.not_a_card")
    if not (name := next(filter(handle_for, (card.name, card.nickname, plain_name(other_name))), "")):
        raise Refused("cards.no_name")
    card = card.model_copy(update={"name": name})
    _check_size(card.character_book, card)
    return card


def read_book(fields: dict[str, Any]) -> Book:
    """Raises Refused."""
    book = _validated(Book, fields)
    _check_size(book, book)
    return book


def with_book(card: Card, book: Book) -> Card:
    """An entry that the card has already is not added again. Raises Refused."""
    own = card.character_book
    entries = [each.model_dump() for each in (*own.entries, *(new for new in book.entries if new not in own.entries))]
    return read_card(card.model_dump() | {"character_book": own.model_dump() | {"entries": entries}})


def _validated(model: type[_Model], fields: dict[str, Any]) -> _Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        if fault["type"] == "too_long":
            raise Refused("cards.list_too_long", field=field, limit=f"{fault['ctx']['max_length']:,}") from None
        raise Refused("cards.bad_field", field=field) from None


def _check_size(book: Book, whole: _CardModel) -> None:
    if sum(len(each.keys) + len(each.secondary_keys) for each in book.entries) > _MAX_KEYS_IN_ALL:
        raise Refused("cards.list_too_long", field="keys", limit=f"{_MAX_KEYS_IN_ALL:,}")
    if (size := len(whole.to_json().encode())) > MAX_TEXT_BYTES:
        raise Refused("cards.too_much_text", size=f"{size:,}", limit=f"{MAX_TEXT_BYTES:,}")
