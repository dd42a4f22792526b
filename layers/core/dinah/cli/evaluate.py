"""`dinah evaluate`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Scored runs against the model, in a scratch store.")


@app.command()
def culture(out: Annotated[Path, typer.Option(help="Where the answers go.")] = Path("culture-evaluation.md")) -> None:
    """Question the Scholar, and count how often each check holds with the prompt alone and with enforcement."""
    from dinah.cli.scored_runs import collected, open_run
    from dinah.evaluation.culture import examine, has_passed, read_examination, table, transcript
    from dinah.runtime.companion import LocalChat

    with open_run(out) as services:
        examination = read_examination(services.folders)
        with closing(LocalChat(services, examination.persona)) as chat:
            total = sum(map(len, examination.questions.values()))
            results = collected(examine(chat, examination), total, lambda each: each.error)
    out.write_text(transcript(results), encoding="utf-8")
    typer.echo(f"{table(results)}\n\nAnswers: {out}")
    raise typer.Exit(0 if has_passed(results) else 1)


@app.command()
def skills(out: Annotated[Path, typer.Option(help="Where the misses go.")] = Path("skills-evaluation.md")) -> None:
    """Count how often Alisa picks the right tool for a labelled message, and none for small talk. No tool is run."""
    from dinah.cli.scored_runs import collected, open_run
    from dinah.evaluation.skills import SETTINGS, Examiner, has_passed, table, transcript

    with open_run(out, **SETTINGS) as services:
        examiner = Examiner(services)
        results = collected(examiner.examine(), len(examiner.labelled), lambda each: each.error)
    out.write_text(transcript(results), encoding="utf-8")
    typer.echo(f"{table(results)}\n\nMisses: {out}")
    raise typer.Exit(0 if has_passed(results) else 1)
