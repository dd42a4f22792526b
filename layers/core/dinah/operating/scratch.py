"""An engine for trying things out."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random

from dinah.core.settings import Settings
from dinah.runtime.local import LocalEngine


@contextmanager
def scratch_engine(settings: Settings, random: Random | None = None) -> Iterator[LocalEngine]:
    """Nothing is kept, and nothing reaches the real store or its vector index."""
    with tempfile.TemporaryDirectory() as scratch:
        apart = {"home": Path(scratch), "store": None, "vector_index": "store"}
        with closing(LocalEngine(settings.model_copy(update=apart), random=random)) as engine:
            yield engine
