"""`dinah evaluate`. The features add its commands."""

import typer

app = typer.Typer(no_args_is_help=True, help="Scored runs against the model, in a scratch store.")
