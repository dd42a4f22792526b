"""Settings, from the environment or `.env`. `make docs` puts each docstring into docs/reference/settings.md."""

import difflib
import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from dotenv.parser import parse_stream
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    PrivateAttr,
    SecretStr,
    ValidationError,
    model_validator,
)

from dinah.core.errors import SettingsError
from dinah.core.files import read_text
from dinah.core.limits import DISCORD_MESSAGE_CHARACTERS
from dinah.core.settings.memory import MemorySettings
from dinah.core.settings.spending import SpendingSettings
from dinah.core.settings.values import EMBEDDED as EMBEDDED
from dinah.core.settings.values import OFF as OFF
from dinah.core.settings.values import (
    ContextTokens,
    DiscordId,
    Folder,
    HttpAddress,
    Listed,
    ModelName,
    PublicKey,
    Secret,
    Section,
    UserPath,
    Zone,
)

AnySection = TypeVar("AnySection", bound=Section)


def _in_home(name: str) -> Path:
    """In the current folder for an account that has no home, as in many containers."""
    try:
        return Path.home() / name
    except RuntimeError:
        return Path(name).absolute()


class ModelOptions(BaseModel):
    """How one model at an endpoint differs from the rest."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    context_tokens: ContextTokens | None = None
    """This model's budget of tokens, in place of `DINAH_CONTEXT_TOKENS`."""
    output_tokens: int = Field(default=4096, ge=16)  # reasoning counts against it, unseen
    """The cap on output. Hidden reasoning counts against it, and a reply that reaches it fails."""
    cap_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The request's field for that cap. By default Dinah finds the one that works."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """Sent only if it is set."""
    tools: bool = True
    """Whether to offer tool calls."""
    cache_breakpoints: bool | None = None
    """Whether to mark the prompt for caching. By default, only for models that need marks."""
    extra_body: dict[str, Any] = {}
    """JSON that is added to every request."""


class Settings(MemorySettings, SpendingSettings):
    """The engine's own. A feature's are read with `section`."""

    _of_features: dict[str, str] = PrivateAttr(default_factory=dict)
    of_a_stack: ClassVar[bool] = False
    """True for a stack's settings read on another machine, whose embedded models must then go unused."""

    home: UserPath = Field(default_factory=lambda: _in_home(".dinah"))
    """The local data folder."""
    store: SecretStr | None = None
    """The store's address. By default, `dinah.db` in `DINAH_HOME`."""
    persona: Annotated[str, AfterValidator(str.lower)] = "agatha"
    """Who answers where nobody has chosen."""
    personas: Annotated[frozenset[Annotated[str, AfterValidator(str.lower)]], Listed] | None = None
    """The other personas that `/persona` offers, separated by commas. By default, all."""
    personal_characters: bool = False
    """Whether anyone with access may import character cards for their own DMs."""
    timezone: Zone | None = None
    """The time zone of people and servers that set none. The terminal falls back on the machine's."""
    prompts: Folder | None = None
    """A folder of your own that is read on top of `prompts/`."""

    openai_base_url: HttpAddress | None = None
    """An OpenAI-compatible endpoint."""
    openai_api_key: Secret | None = None
    """Its key. A key with no address means OpenAI."""
    model: str | None = None
    """The chat model, which an endpoint requires."""
    small_model: str | None = None
    """The model for facts, summaries, shortening and choosing among characters. By default, the chat model."""
    fallback_model: ModelName | None = None
    """The model to ask when the first one fails."""
    fallback_base_url: HttpAddress | None = None
    """The fallback's endpoint, if it is not the main one."""
    fallback_api_key: Secret | None = None
    """That endpoint's key."""
    model_options: Json[dict[str, ModelOptions]] | None = None
    """Options for each model, as JSON."""
    model_timeout: float = Field(default=45, gt=0, le=600)
    """The seconds allowed for one attempt."""
    context_tokens: ContextTokens | None = None
    """The budget of tokens that prompts are fitted to. By default 32,000, or 1,000 for the built-in model."""
    local_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    """The built-in chat model: a Llama-architecture ChatML model on Hugging Face, or its folder."""
    model_cache: UserPath = Field(default_factory=lambda: _in_home(".cache/dinah/models"))
    """Where the built-in models are kept."""

    read_links: bool = True
    """Whether the pages that a message links to are opened and read."""
    vision_model: ModelName | None = None
    """The model that describes pictures, or `none`. By default, the chat model at an endpoint, or else `local`."""
    local_vision_model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    """The built-in one: a SmolVLM's name or folder."""
    speech_model: ModelName | None = None
    """The model that transcribes, or `none`. By default, the provider's at OpenAI, at a speech endpoint and on Lambda,
    or else `local`."""
    speech_base_url: HttpAddress | None = None
    """An endpoint for speech alone."""
    speech_api_key: Secret | None = None
    """Its key. A key with no address means OpenAI."""
    local_speech_model: str = "openai/whisper-base"
    """The built-in one: a Whisper's name or folder."""

    discord_token: Secret | None = None
    """The bot's token."""
    discord_public_key: PublicKey | None = None
    """The application's public key. By default it is looked up."""
    discord_application_id: DiscordId | None = None
    """The application's id. By default it is looked up."""
    discord_api: HttpAddress = Field(default="https://discord.com/api/v10", alias="DINAH_DISCORD_API")
    """Discord's address, to change for a proxy."""
    owners: Annotated[frozenset[DiscordId], Listed] | None = None
    """The owners' user ids, separated by commas. By default, the application's owner or its team's admins and
    developers."""
    refusal: str | None = Field(default=None, max_length=DISCORD_MESSAGE_CHARACTERS)
    """What people without access are told. By default, a short apology."""
    events_url: HttpAddress | None = None
    """The stack's address, for the relay."""
    join_seconds: float = Field(default=2, ge=0, le=30)
    """The relay joins DMs that are fewer seconds apart than this into one turn."""

    refresh_minutes: int = Field(default=60, ge=5, le=10_080)
    """The minutes between runs of a long job, such as the leaderboard's refresh."""

    langsmith_tracing: bool = False
    """Whether to send traces to LangSmith. They hold private chat unless both inputs and outputs are hidden."""
    langsmith_api_key: Secret | None = None
    """LangSmith's key."""
    langsmith_endpoint: HttpAddress = "https://api.smith.langchain.com"
    """LangSmith's address."""
    langsmith_project: str = "dinah"
    """The project that gets the traces."""
    langsmith_workspace_id: str | None = None
    """The workspace, if the key needs one."""
    langsmith_hide_inputs: bool = False
    """Whether to leave inputs out of traces."""
    langsmith_hide_outputs: bool = False
    """Whether to leave outputs out of traces."""

    @property
    def has_endpoint(self) -> bool:
        return self.openai_base_url is not None or self.openai_api_key is not None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.has_endpoint and not self.model:
            raise ValueError(
                "DINAH_MODEL is missing: with OPENAI_BASE_URL or OPENAI_API_KEY set, name the model to ask there"
            )
        has_own_endpoint = self.fallback_base_url or self.fallback_api_key
        if has_own_endpoint and not self.fallback_model:
            raise ValueError("DINAH_FALLBACK_MODEL is missing: name the model to ask at the fallback endpoint")
        if self.fallback_model not in (None, EMBEDDED) and not (has_own_endpoint or self.has_endpoint):
            raise ValueError("DINAH_FALLBACK_MODEL has no endpoint: set DINAH_FALLBACK_BASE_URL")
        if self.prices and self.has_endpoint and self.model not in self.prices:
            raise ValueError("DINAH_PRICES must have a price under the name that DINAH_MODEL gives")
        if self.langsmith_tracing and not self.langsmith_api_key:
            raise ValueError("LANGSMITH_API_KEY is missing: set it, or switch LANGSMITH_TRACING off")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, str]) -> Self:
        """An empty value counts as not set."""
        given = {name: value.strip() for name, value in values.items() if value.strip()}
        settings, own = _validated(cls, given), names_in(cls)
        settings._of_features = {name: given[name] for name in given if name.startswith("DINAH_") and name not in own}
        return settings

    def section(self, kind: type[AnySection]) -> AnySection:
        """Raises SettingsError."""
        return _validated(kind, self._of_features)

    def has_feature_value(self, name: str) -> bool:
        return name in self._of_features

    def with_feature_values(self, **values: str) -> Self:
        changed = self.model_copy()
        changed._of_features = self._of_features | values
        return changed


def names_in(*sections: type[Section]) -> list[str]:
    return [str(field.alias) for section in sections for field in section.model_fields.values()]


def _validated(kind: type[AnySection], values: Mapping[str, str]) -> AnySection:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise SettingsError(describe_faults(error)) from None


def require_token(token: SecretStr | None) -> SecretStr:
    if token is None:
        raise SettingsError("DISCORD_TOKEN is missing. Copy it from Bot in Discord's developer portal.")
    return token


def describe_faults(error: ValidationError) -> str:
    """One line for each fault, without the value: it may be a secret."""
    lines = []
    for fault in error.errors():
        where = ".".join(str(part) for part in fault["loc"] if not isinstance(part, int))
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        lines.append(f"{where}: {cause}." if where else f"{cause}.")
    return "\n".join(dict.fromkeys(lines))


def local_values(env_file: Path = Path(".env")) -> dict[str, str]:
    """The environment on top of `.env`."""
    values: dict[str, str] = {}
    if env_file.is_file():
        for line in parse_stream(io.StringIO(read_text(env_file))):
            if line.error or (line.key and line.value is None):
                text = line.original.string
                number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
                raise SettingsError(f"{env_file}, line {number}: write NAME=value, and close any quotes.")
            if line.key and line.value is not None:
                values[line.key.upper()] = line.value
    return values | {name: value for name, value in os.environ.items() if value.strip() or name not in values}


def likely_mistakes(values: Mapping[str, str], known: Sequence[str]) -> list[str]:
    """Warnings about settings that have no effect."""
    warnings = [
        f"{name} is not a setting. Did you mean {close[0]}?"
        for name in values
        if name not in known and (close := difflib.get_close_matches(name, known, n=1, cutoff=0.9))
    ]
    if values.get("DINAH_MODEL") and not (values.get("OPENAI_BASE_URL") or values.get("OPENAI_API_KEY")):
        warnings.append("DINAH_MODEL is not used without OPENAI_BASE_URL or OPENAI_API_KEY.")
    return warnings
