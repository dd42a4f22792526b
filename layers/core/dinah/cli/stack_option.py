"""`--stack NAME`, for every command that reads the settings."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, TypeVar

import typer

chosen_stack: ContextVar[str | None] = ContextVar("chosen_stack", default=None)

_StackOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use this AWS stack's settings, secrets and store.")
]
_Run = TypeVar("_Run", bound=Callable[..., object])
_WITHOUT: set[Callable[..., object]] = set()


def without_stack(run: _Run) -> _Run:
    """Marks a command that runs a bot here, or works on this machine's files alone."""
    _WITHOUT.add(run)
    return run


def offer_stack_option(app: typer.Typer) -> None:
    """Call it once every command has been added. `startup.read_settings` obeys the option."""
    for command in app.registered_commands:
        if (run := command.callback) and run not in _WITHOUT and "stack" not in inspect.signature(run).parameters:
            command.callback = _taking_stack(run)
    for group in app.registered_groups:
        if group.typer_instance:
            offer_stack_option(group.typer_instance)


def _taking_stack(run: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(run)
    def run_on_stack(*, stack: str | None = None, **options: object) -> object:
        before = chosen_stack.set(stack)
        try:
            return run(**options)
        finally:
            chosen_stack.reset(before)

    signature = inspect.signature(run, eval_str=True)
    option = inspect.Parameter("stack", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_StackOption)
    vars(run_on_stack)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), option])
    return run_on_stack
