"""The fold that the others build on. Standard library only: the webhook, the relay and the browser lack `regex`."""

import unicodedata
from collections.abc import Callable


def _without_accents(text: str) -> str:
    return "".join(each for each in text if not unicodedata.combining(each))


def folded(text: str, without_marks: Callable[[str], str] = _without_accents) -> str:
    """Without case or accents, and decomposed (NFKD)."""
    # Marks go first as well, because normalising a tall stack of them takes quadratic time.
    return without_marks(unicodedata.normalize("NFKD", without_marks(text)).casefold())


def in_ascii(text: str) -> str:
    """Folded, less whatever is still not ASCII: for looking up a name that is spelt so."""
    return folded(text).encode("ascii", "ignore").decode()
