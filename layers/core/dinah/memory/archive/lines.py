"""What the archive holds."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Line:
    """One message."""

    id: str
    """Unique in its partition."""
    scope: str
    """The audience that it was said to."""
    author: str
    """Whose memory it is. A reply belongs to the person who was answered."""
    speaker: str
    """A name to show, which may be empty."""
    is_reply: bool
    at: datetime
    text: str


@dataclass(frozen=True)
class ArchivePartition:
    """Lines that one audience may see, in the order in which they were indexed."""

    name: str
    scope: str
    author: str
