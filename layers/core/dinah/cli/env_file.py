"""Adding a setting to .env."""

from pathlib import Path

from dinah.core.files import read_text

ENV_FILE = Path(".env")


def add_line(line: str) -> None:
    """It wins over any earlier line for that setting. Raises OSError."""
    before = read_text(ENV_FILE).rstrip("\n") + "\n" if ENV_FILE.exists() else ""
    ENV_FILE.touch(mode=0o600)
    ENV_FILE.chmod(0o600)  # the token and the keys go here
    ENV_FILE.write_text(f"{before}{line}\n", encoding="utf-8")
