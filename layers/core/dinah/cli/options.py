"""Options that several commands take."""

from typing import Annotated

import typer

PersonaOption = Annotated[str | None, typer.Option(help="Who answers. Default: DINAH_PERSONA, or agatha.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
