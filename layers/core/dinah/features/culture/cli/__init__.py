"""`dinah culture` and `dinah evaluate culture`."""

import difflib
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from dinah.cli import evaluate

app = typer.Typer(name="culture", no_args_is_help=True, help="Rules of conduct.")

_IN_STEP = "The store matches the files."


@app.command("list")
def list_rules(
    everything: Annotated[bool, typer.Option("--all", help="Also retired rules and earlier versions.")] = False,
) -> None:
    """Show the rules in force, and the checks that failed this month."""
    from dinah.cli.startup import start
    from dinah.core.store import every_record, joined
    from dinah.features.culture.sync import EARLIER, RULES
    from dinah.features.culture.tally import failures_this_month

    engine = start()
    failures = failures_this_month(engine.store, engine.clock)
    records = [each for each in every_record(engine.store, RULES) if everything or not each.data["retired"]]
    if not records:
        typer.echo("No rules are in force. `dinah culture sync` loads them from the files.")
    for record in records:
        rule = record.data
        binds = "every persona" if rule["personas"] is None else ", ".join(rule["personas"]) or "no persona"
        categories = f" [{', '.join(rule['categories'])}]" if rule["categories"] else ""
        typer.echo(f"{rule['name']}{categories}\n  binds {binds}\n  {_version(record.version, rule)}")
        if rule["name"] in failures:
            typer.echo(f"  failed this month: {_counts(failures[rule['name']])}")
        earlier = engine.store.query(EARLIER, prefix=joined(record.key, ""), newest_first=True) if everything else []
        for each in earlier:
            content = each.data["content"].replace("\n", "\n    ")
            typer.echo(f"  {_version(int(each.key.rpartition('#')[2]), each.data)}\n    {content}")
    if "" in failures:
        typer.echo(f"Servers' own rules failed this month: {_counts(failures[''])}")


@app.command()
def diff() -> None:
    """Show what a sync would change."""
    from dinah.cli.startup import start
    from dinah.features.culture.files import read_rules
    from dinah.features.culture.rule import Rule
    from dinah.features.culture.sync import differences

    engine = start()
    pending = differences(engine.store, read_rules(engine.folders))
    for each in pending:
        typer.echo(f"to be {each.action}: {each.name}")
        if each.action == "updated" and each.stored and each.rule:
            before, after = _lines(Rule.from_data(each.stored.data).to_data()), _lines(each.rule.to_data())
            for line in list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]:
                typer.echo(f"  {line}")
    if not pending:
        typer.echo(_IN_STEP)


@app.command()
def sync() -> None:
    """Put the files' rules in force, whatever the store holds."""
    from dinah.cli.startup import start
    from dinah.features.culture.feature import Culture

    engine = start()
    rules = engine.feature(Culture).rules
    typer.echo("\n".join(f"{each.action}: {each.name}" for each in rules.sync()) or _IN_STEP)
    known = engine.library.persona_ids()
    for rule in rules.everything(None)[0]:
        for persona in (each for each in rule.personas or () if each not in known):
            typer.echo(f"dinah: warning: {rule.name} names {persona!r}, which has no persona folder.", err=True)


@app.command("try")
def try_rules(
    answer: Annotated[str, typer.Argument(help="A sample answer. Left out, or -: standard input.")] = "-",
    question: Annotated[str, typer.Option(help="The message that it answers.")] = "",
    persona: Annotated[str | None, typer.Option(help="Only this persona's rules. Left out: every rule.")] = None,
) -> None:
    """Show what the files' rules would do to a sample answer. No model is asked, and nothing is stored."""
    from dinah.cli.startup import start
    from dinah.core.files import decode_leniently
    from dinah.core.text import storable
    from dinah.features.culture.enforcement.honorifics import Speaker
    from dinah.features.culture.enforcement.inspector import Inspector
    from dinah.features.culture.files import read_rules
    from dinah.turn.pacing.shape import MAX_ANSWER_BYTES

    if answer == "-" and not sys.stdin.isatty():
        if len(raw := sys.stdin.buffer.read(MAX_ANSWER_BYTES + 1)) > MAX_ANSWER_BYTES:
            raise typer.BadParameter(f"the answer is over the limit of {MAX_ANSWER_BYTES // 1000} KB.")
        answer = decode_leniently(raw)
    if (answer := storable(answer).strip()) in ("", "-"):
        raise typer.BadParameter("give a sample answer, as an argument or on standard input.")
    engine = start()
    bound = engine.library.persona(persona).id if persona else None
    rules = [rule for rule in read_rules(engine.folders) if not bound or rule.binds(bound)]
    rules.sort(key=lambda rule: rule.key)
    language_of = engine.lexicon.language_of
    inspector = Inspector(rules, Speaker(question), language_of(question), language_of)
    typer.echo(f"{inspector.mend(answer)}\n\n---\nRules: {', '.join(rule.name for rule in rules) or 'none'}")
    breaches = inspector.breaches(answer)
    for each in breaches:
        done = "left to the model" if each.doubtful else "sent back for a rewrite" if each.needs_rewrite else "added"
        typer.echo(f"{each.rule.name}: {each.kind}{f' ({each.words})' if each.words else ''}: {done}")
    if not breaches:
        typer.echo("Nothing to add or to rewrite.")


@evaluate.app.command()
def culture(out: Annotated[Path, typer.Option(help="Where the answers go.")] = Path("culture-evaluation.md")) -> None:
    """Question the Scholar, and count how often each check holds with the prompt alone and with enforcement."""
    from dinah.cli.scored_runs import collected, open_run
    from dinah.features.culture.cli.evaluation import evaluate_rules, has_passed, read_evaluation, table, transcript
    from dinah.runtime.companion import LocalChat

    with open_run(out) as engine:
        evaluation = read_evaluation(engine.folders)
        with closing(LocalChat(engine, evaluation.persona)) as chat:
            total = sum(map(len, evaluation.questions.values()))
            results = collected(evaluate_rules(chat, evaluation), total, lambda each: each.error)
    out.write_text(transcript(results), encoding="utf-8")
    typer.echo(f"{table(results)}\n\nAnswers: {out}")
    raise typer.Exit(0 if has_passed(results) else 1)


def _version(number: int, rule: dict[str, Any]) -> str:
    return f"version {number} of {rule['updated_at']}: {'retired' if rule['retired'] else rule['summary']}".rstrip(": ")


def _counts(failures: dict[str, int]) -> str:
    return ", ".join(f"{kind} {count}" for kind, count in failures.items())


def _lines(rule: dict[str, Any]) -> list[str]:
    import yaml

    fields = {name: value for name, value in rule.items() if name != "content"}
    return [*yaml.safe_dump(fields, allow_unicode=True, sort_keys=False).splitlines(), *rule["content"].splitlines()]
