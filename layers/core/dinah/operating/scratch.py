"""Services for trying things out."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random

from dinah.conversation.services import Services
from dinah.domain.settings import Settings
from dinah.runtime.local import open_services


@contextmanager
def scratch_services(settings: Settings, random: Random | None = None) -> Iterator[Services]:
    """Nothing is kept, and nothing reaches the real store or its vector index."""
    with tempfile.TemporaryDirectory() as scratch:
        apart = {"home": Path(scratch), "store": None, "vector_index": "store"}
        services = open_services(settings.model_copy(update=apart), random=random)
        with closing(services.store):
            yield services
