"""A server's own forms for one of the bot's rules. They become a rule of the server's, so the model is told them."""

from collections.abc import Sequence
from functools import lru_cache

from dinah.core.messages import fill
from dinah.core.prompt_folders import PromptFolders
from dinah.features.culture.rule import ANY_LANGUAGE, MAX_PHRASES, Rule, RuleCheck
from dinah.features.culture.spec import MAX_NAME_CHARACTERS

MAX_FORMS = 10
_NAME_KEPT = 50  # leaves room for what tells the two rules apart


def without_displaced(rule: Rule, forms: Sequence[RuleCheck]) -> Rule:
    """Its honorifics stay, since a later rule's displace them name by name."""
    displaced = {each.kind for each in forms} - {"follows"}
    return rule.model_copy(update={"checks": [each for each in rule.checks if each.kind not in displaced]})


def as_rule(rule: Rule, forms: Sequence[RuleCheck], folders: PromptFolders) -> Rule:
    words, checks, lines = _words(folders), [], []
    for form in forms:
        own, names = getattr(form, form.kind)[ANY_LANGUAGE], ", ".join(form.after.get(ANY_LANGUAGE, ()))
        lines.append(fill(words[f"forms.{form.kind}"], words=own[0], names=names))
        # The rule's own opening or closing is still accepted, so that the server's is never added beside it.
        groups = (
            [] if form.follows else [group for check in rule.checks for group in getattr(check, form.kind).values()]
        )
        accepted = [*own, *(each for group in groups for each in group)][:MAX_PHRASES]
        checks.append(form.model_copy(update={form.kind: {ANY_LANGUAGE: accepted}}))
    name = fill(words["forms.name"], name=rule.name[:_NAME_KEPT])[:MAX_NAME_CHARACTERS]
    return Rule(name=name, checks=checks, small_talk=rule.small_talk, content=" ".join(lines))


@lru_cache(maxsize=8)
def _words(folders: PromptFolders) -> dict[str, str]:
    return folders.table("tasks", "culture.toml")
