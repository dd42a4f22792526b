"""/culture"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from dinah.core.commands import Handler
from dinah.core.errors import Refused
from dinah.core.feature import FeatureContext
from dinah.core.incoming import Incoming
from dinah.core.outgoing import Outgoing
from dinah.core.settings import describe_faults
from dinah.core.text import storable
from dinah.features.culture.forms import MAX_FORMS
from dinah.features.culture.in_force import RuleBook
from dinah.features.culture.rule import ANY_LANGUAGE, Rule, RuleCheck, key_of
from dinah.features.culture.servers import MAX_SERVER_RULES, ServerCulture, server_document
from dinah.features.culture.spec import EDIT, FORMULAS
from dinah.personas.selector import PersonaSelector
from dinah.turn.safety import Safety

_CLEAR = "-"
_SUMMARY_CHARACTERS = 80
_LISTS = ("after", "never_says", "bold")
_MARKDOWN = re.compile(r"[\\*_~`|<>\[\]#]")

Options = dict[str, Any]


class CultureCommands:
    def __init__(self, context: FeatureContext, rules: RuleBook, selector: PersonaSelector, safety: Safety) -> None:
        self.context = context
        self._rules = rules
        self._selector = selector
        self._safety = safety

    def handlers(self) -> dict[str, Handler]:
        return {
            "culture list": self._list,
            "culture add": self._add,
            "culture edit": self._edit,
            "culture forms": self._forms,
            "culture switch": self._switch,
            "culture remove": self._remove,
        }

    def _list(self, call: Incoming) -> Outgoing:
        deployment, own = self._rules.everything(_server(call))
        if call.options.get("name"):
            rule = _named(call, [*deployment, *own.own()])
            options = _options_of(rule) if rule.key in own.rules else {"content": rule.content}
            lines = [f"`{name}` {_as_text(str(value))}" for name, value in options.items() if name != "name"]
            for form in own.forms.get(rule.key, ()):
                lines.append(" ".join(f"`{name}` {_as_text(value)}" for name, value in _check_options(form).items()))
            return Outgoing.saying("\n".join([self._item(call, rule, own), *lines]))
        lines = []
        for heading, rules in (("deployment", deployment), ("server", own.own())):
            if rules:
                lines += [
                    self.context.text(call, f"culture.{heading}"),
                    *(self._item(call, rule, own) for rule in rules),
                ]
        return Outgoing.saying("\n".join(lines) or self.context.text(call, "culture.none"))

    def _add(self, call: Incoming) -> Outgoing:
        def add(deployment: list[Rule], own: ServerCulture) -> Rule:
            rule = self._rule(call, _given(call))
            if any(each.key == rule.key for each in (*deployment, *own.own())):
                raise Refused("culture.taken", name=_as_text(rule.name))
            if len(own.rules) >= MAX_SERVER_RULES:
                raise Refused("culture.too_many", limit=MAX_SERVER_RULES)
            own.rules[rule.key] = rule
            own.switches.pop(rule.key, None)  # left by a rule of the bot's that has been retired
            return rule

        return self._change(call, "added", add)

    def _edit(self, call: Incoming) -> Outgoing:
        def edit(deployment: list[Rule], own: ServerCulture) -> Rule:
            old, given = _own_rule(call, deployment, own), _given(call)
            if set(given) == {"name"}:
                raise Refused("culture.nothing_to_change")
            own.rules[old.key] = self._rule(call, _options_of(old) | given | {"name": old.name})
            return own.rules[old.key]

        return self._change(call, "edited", edit)

    def _forms(self, call: Incoming) -> Outgoing:
        def set_forms(deployment: list[Rule], own: ServerCulture) -> Rule:
            rule, given = _named(call, [*deployment, *own.own()]), _given(call)
            if rule.key in own.rules:
                raise Refused("culture.forms_of_own", name=_as_text(rule.name))
            if set(given) == {"name"}:
                raise Refused("culture.nothing_to_change")
            names = {key_of(each) for each in _split(given.get("after", ""))}
            kept = [each for form in own.forms.get(rule.key, ()) for each in _left_of(form, given, names)]
            if given.get("follows") == _CLEAR:
                given.pop("after", None)
            forms = [*kept, *self._rule(call, given | {"name": rule.name, "content": rule.name}).checks]
            if missing := {each.kind for each in forms[len(kept) :]} - {each.kind for each in rule.checks}:
                raise Refused("culture.no_such_form", name=_as_text(rule.name), option=min(missing))
            if len(forms) > MAX_FORMS:
                raise Refused("culture.too_many_forms", limit=MAX_FORMS)
            own.forms[rule.key] = forms
            return rule

        return self._change(call, "forms_set", set_forms)

    def _switch(self, call: Incoming) -> Outgoing:
        def switch(deployment: list[Rule], own: ServerCulture) -> Rule:
            rule, state = _named(call, [*deployment, *own.own()]), call.options.get("state")
            own.switches.pop(rule.key, None)
            if state in ("on", "off"):
                own.switches[rule.key] = state == "on"
            return rule

        return self._change(call, "switched", switch)

    def _remove(self, call: Incoming) -> Outgoing:
        def remove(deployment: list[Rule], own: ServerCulture) -> Rule:
            rule = _own_rule(call, deployment, own)
            if rule.key != key_of(str(call.options["name"])):  # there is no undoing a wrong guess
                raise Refused("culture.unknown")
            own.switches.pop(rule.key, None)
            return own.rules.pop(rule.key)

        return self._change(call, "removed", remove)

    def _change(self, call: Incoming, done: str, change: Callable[[list[Rule], ServerCulture], Rule]) -> Outgoing:
        server, said = _server(call), ""
        deployment, _ = self._rules.everything(server)

        def changed(data: dict[str, Any]) -> dict[str, Any]:
            nonlocal said
            own = ServerCulture.from_data(data)
            rule = change(deployment, own)
            said = self.context.text(
                call, f"culture.{done}", name=_as_text(rule.name), binds=self._binds(call, rule, own)
            )
            return own.to_data()

        server_document(server, call.user).update(self.context.store, changed)
        return Outgoing.saying(said)

    def _rule(self, call: Incoming, options: Options) -> Rule:
        options = {name: value for name, value in options.items() if value and value != _CLEAR}
        if any(self._safety.offences(options.get(name, "")) for name in FORMULAS):
            raise Refused("culture.unsafe")
        personas = _split(options.get("persona", "").lower())
        if "persona" in call.options:
            personas = self._ids(personas, _server(call))
        values = options | {name: _split(options[name]) for name in _LISTS if name in options}
        groups = (
            ("opens_with",),
            ("closes_with",),
            ("follows", "after"),
            ("never_says",),
            ("bold",),
            ("same_language",),
        )
        checks = [{name: values[name] for name in group if name in values} for group in groups]
        fields = {name: options[name] for name in ("name", "content") if name in options}
        try:
            return Rule.model_validate(fields | {"personas": personas or None, "checks": list(filter(None, checks))})
        except ValidationError as error:
            cause = describe_faults(error).replace("checks.", "").replace(f".{ANY_LANGUAGE}:", ":")
            raise Refused("culture.invalid", cause=cause) from None

    def _ids(self, names: list[str], server: str) -> list[str]:
        known = self._selector.offered_in(server)
        if not known.keys() >= set(names):
            raise Refused("persona.unknown", choices=", ".join(sorted(known)))
        return [known[name] for name in names]

    def _item(self, call: Incoming, rule: Rule, own: ServerCulture) -> str:
        content = " ".join(rule.content.split())
        summary = rule.summary or content[:_SUMMARY_CHARACTERS] + "…" * (len(content) > _SUMMARY_CHARACTERS)
        binds = self._binds(call, rule, own)
        return self.context.text(call, "culture.item", name=_as_text(rule.name), binds=binds, summary=_as_text(summary))

    def _binds(self, call: Incoming, rule: Rule, own: ServerCulture) -> str:
        switch = own.switches.get(rule.key)
        if switch is None and rule.personas:
            return _as_text(", ".join(rule.personas))
        return self.context.text(
            call, "culture.everyone" if switch or (switch is None and rule.personas is None) else "culture.nobody"
        )


def _server(call: Incoming) -> str:
    return call.managed_server("culture.admins_only")


def _given(call: Incoming) -> Options:
    given: Options = {}
    for option in (each for each in EDIT.options if each.name in call.options):
        value = call.options[option.name]
        if option.max_length and len(str(value)) > option.max_length:
            raise Refused("culture.too_long", option=option.name, limit=f"{option.max_length:,}")
        given[option.name] = bool(value) if option.kind == "boolean" else storable(str(value))
    return given


def _options_of(rule: Rule) -> Options:
    """The options that would make this rule again."""
    options: Options = {"name": rule.name, "content": rule.content, "persona": ", ".join(rule.personas or ())}
    for check in rule.checks:
        options |= _check_options(check)
    return {name: value for name, value in options.items() if value}


def _check_options(check: RuleCheck) -> Options:
    fields = check.model_dump(exclude_defaults=True).items()
    return {name: ", ".join(value[ANY_LANGUAGE]) if isinstance(value, Mapping) else value for name, value in fields}


def _left_of(form: RuleCheck, given: Options, names: set[str]) -> list[RuleCheck]:
    """What the new options leave of an earlier form. `follows` without names is about them all."""
    if form.kind not in given:
        return [form]
    left = [each for each in form.after.get(ANY_LANGUAGE, ()) if names and key_of(each) not in names]
    return [form.model_copy(update={"after": {ANY_LANGUAGE: left}})] if left else []


def _named(call: Incoming, rules: Sequence[Rule]) -> Rule:
    key = key_of(str(call.options.get("name", "")))
    by_key = {rule.key: rule for rule in rules}
    found = [by_key[key]] if key in by_key else [rule for each, rule in by_key.items() if key and each.startswith(key)]
    if len(found) != 1:
        raise Refused("culture.unknown")
    return found[0]


def _own_rule(call: Incoming, deployment: list[Rule], own: ServerCulture) -> Rule:
    rule = _named(call, [*deployment, *own.own()])
    if rule.key not in own.rules:
        raise Refused("culture.not_yours", name=_as_text(rule.name))
    return rule


def _split(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,،、]", text) if part.strip()]


def _as_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)
