"""Asks a persona a set of questions, and judges each first draft and each reply as it was sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, ValidationError

from dinah.core.errors import SettingsError
from dinah.core.files import read_toml
from dinah.core.prompt_folders import PromptFolders
from dinah.core.settings import describe_faults
from dinah.core.turns import Turn
from dinah.evaluation.shares import share
from dinah.features.culture.cli.judge import BY_REWRITE, MECHANICAL, Judge
from dinah.runtime.companion import LocalChat
from dinah.turn.steps.review import Rewritten

# A doubtful name, and a source inside what may be a quotation, are the model's to honour.
_PROMISED = [check for check in MECHANICAL if check not in ("follows", "bold")]


class CultureEvaluation(BaseModel):
    persona: str
    questions: dict[str, list[str]]
    judge: Judge


@dataclass(frozen=True)
class AnsweredQuestion:
    language: str
    question: str
    error: str | None = None
    draft: str = ""
    reply: str = ""
    alone: dict[str, bool] = field(default_factory=dict)
    enforced: dict[str, bool] = field(default_factory=dict)


def read_evaluation(folders: PromptFolders) -> CultureEvaluation:
    path = folders.versions("tasks", "culture_evaluation.toml")[-1]
    try:
        return CultureEvaluation.model_validate(read_toml(path))
    except ValidationError as error:
        raise SettingsError(f"{path}: {describe_faults(error)}") from None


def evaluate_rules(chat: LocalChat, evaluation: CultureEvaluation) -> Iterator[AnsweredQuestion]:
    """Each question comes from a new person, so that no answer is copied from a mended one."""
    for language, questions in evaluation.questions.items():
        for number, question in enumerate(questions):
            outcome = chat.take(Turn(text=question, user=f"{language}-{number}"))
            if not (outcome.state and (answer := outcome.state.answer)):
                yield AnsweredQuestion(language, question, outcome.outgoing.reply.error)
                continue
            draft = answer.first_draft if isinstance(answer, Rewritten) else answer.text
            reply = "\n\n".join(outcome.outgoing.reply.messages)
            alone, enforced = (evaluation.judge.verdicts(text, question, language) for text in (draft, reply))
            yield AnsweredQuestion(language, question, None, draft, reply, alone, enforced)


def has_passed(results: Sequence[AnsweredQuestion]) -> bool:
    """Whether something was answered, and every check that code alone keeps held in what was sent."""
    verdicts = [each.enforced[check] for each in results for check in _PROMISED if check in each.enforced]
    return bool(verdicts) and all(verdicts)


def table(results: Sequence[AnsweredQuestion]) -> str:
    rows = ["| Check | Prompt alone | With enforcement |", "|---|---|---|"]
    for check in (*MECHANICAL, *BY_REWRITE):
        alone = [each.alone[check] for each in results if check in each.alone]
        enforced = [each.enforced[check] for each in results if check in each.enforced]
        rows.append(f"| {check} | {share(alone)} | {share(enforced)} |")
    answered = (
        f"{language} {share([not each.error for each in results if each.language == language])}"
        for language in dict.fromkeys(each.language for each in results)
    )
    return "\n".join([*rows, "", f"Answered: {', '.join(answered)}."])


def transcript(results: Sequence[AnsweredQuestion]) -> str:
    sections = [table(results)]
    for each in results:
        sections.append(f"## {each.question}")
        if each.error:
            sections.append(f"Not answered: {each.error}")
            continue
        for title, text, verdicts in (("Draft", each.draft, each.alone), ("Sent", each.reply, each.enforced)):
            failed = ", ".join(check for check, held in verdicts.items() if not held) or "nothing"
            sections += [f"{title} (fails {failed}):", "> " + text.replace("\n", "\n> ")]
    return "\n\n".join(sections) + "\n"
