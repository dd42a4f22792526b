"""A server's own rules, and its switches, and its forms for the bot's rules. Sync never touches their record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from dinah.core.record_kinds import NAMES_AN_ADMIN, Owner, RecordKind
from dinah.core.records import Document
from dinah.features.culture.rule import Rule, RuleCheck

SERVER_RULES = RecordKind(Owner.SERVER, "server#{server}", "culture", outlives_erasing=NAMES_AN_ADMIN)
MAX_SERVER_RULES = 10


@dataclass
class ServerCulture:
    rules: dict[str, Rule] = field(default_factory=dict)
    switches: dict[str, bool] = field(default_factory=dict)
    """By a rule's key. True binds every persona here and False none; otherwise the rule's own list decides."""
    forms: dict[str, list[RuleCheck]] = field(default_factory=dict)
    """By the key of one of the bot's rules: this server's opening, closing and honorifics for it."""

    def binding(self, rules: Sequence[Rule], persona_id: str) -> list[Rule]:
        return [rule for rule in rules if self.switches.get(rule.key, rule.binds(persona_id))]

    def own(self) -> list[Rule]:
        return [self.rules[key] for key in sorted(self.rules)]

    def to_data(self) -> dict[str, Any]:
        forms = {
            key: [each.model_dump(exclude_defaults=True) for each in own] for key, own in self.forms.items() if own
        }
        return {"rules": [rule.to_data() for rule in self.own()], "switches": self.switches, "forms": forms}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        rules = map(Rule.from_data, data.get("rules", []))
        stored = data.get("forms", {}).items()
        forms = {key: [RuleCheck.model_validate(each, extra="ignore") for each in own] for key, own in stored}
        return cls({rule.key: rule for rule in rules}, dict(data.get("switches", {})), forms)


def server_document(server: str, author: str = "") -> Document:
    return SERVER_RULES.document(server=server, by=author)
