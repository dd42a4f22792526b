"""The logins that the operator stores, each bound to one person and one site."""

import hashlib
import html
import json
import os
import re
import secrets
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

from dinah.core.errors import SettingsError
from dinah.features.campus.failures import Site

MAX_LOGIN_CHARACTERS = 200
SITES = (Site.SIGAA, Site.BOOKING)
_USER = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")  # fit for a file's name, on a disk that ignores case too
_TEXT_OR_VALUE = re.compile(r'(?<=>)[^<]+|(?<=value=")[^"]+')


@dataclass(frozen=True, repr=False)
class Login:
    username: str
    password: str
    key: str = field(default_factory=lambda: secrets.token_hex(32))
    """New each time the login is stored. It seals what is cached, which therefore dies with the login."""

    @property
    def id(self) -> str:
        """Safe to keep in the store: it says nothing of the password."""
        return hashlib.sha256(self.key.encode()).hexdigest()[:32]

    def struck_from(self, page: str) -> str:
        """A page may repeat what was typed, and its text may go on to a model. Its tags are left as they are."""
        forms = [re.escape(self.password), re.escape(self.username)]
        if re.fullmatch(r"[\d.-]{11,}", self.username):  # a CPF, which pages punctuate
            forms.append("[.-]?".join(re.findall(r"\d", self.username)))
        typed = re.compile(rf"(?<![\w/])(?:{'|'.join(forms)})(?![\w/])")

        def strike(found: re.Match[str]) -> str:
            text, count = typed.subn("…", html.unescape(found[0]))
            return html.escape(text) if count else found[0]

        return _TEXT_OR_VALUE.sub(strike, page)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes, where: object) -> "Login":
        try:
            login = cls(*(json.loads(text)[name] for name in ("username", "password", "key")))
            if (
                isinstance(login.username, str)
                and isinstance(login.password, str)
                and len(bytes.fromhex(login.key)) == 32
            ):
                return login
        except (ValueError, KeyError, TypeError):
            pass
        raise SettingsError(f"{where} is damaged. Store the login again with `dinah campus login`.")


def can_have_login(user: str) -> bool:
    return _USER.fullmatch(user) is not None


class Logins(Protocol):
    """Takes only users who `can_have_login`. Every method may raise SettingsError."""

    def find(self, user: str, site: Site) -> Login | None: ...

    def save(self, user: str, site: Site, login: Login) -> None: ...

    def remove(self, user: str, site: Site) -> bool:
        """Whether there was one."""

    def listed(self) -> list[tuple[str, str]]:
        """Users and sites."""


class FileLogins:
    """A file for each login, which only the operator's account can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find(self, user: str, site: Site) -> Login | None:
        path = self._path(user, site)
        try:
            if os.name == "posix" and path.stat().st_mode & 0o077:
                raise SettingsError(f"Other accounts can read {path}. Run: chmod 600 {path}")
            return Login.from_json(path.read_bytes(), path)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SettingsError(f"{path} cannot be read: {error.strerror}.") from None

    def save(self, user: str, site: Site, login: Login) -> None:
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:  # made with mode 600
                file.write(login.to_json())
            Path(file.name).replace(self._path(user, site))
        except OSError as error:
            raise SettingsError(f"{self._folder} cannot be written ({error.strerror}). Check DINAH_HOME.") from None

    def remove(self, user: str, site: Site) -> bool:
        try:
            self._path(user, site).unlink()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise SettingsError(f"{self._path(user, site)} cannot be removed: {error.strerror}.") from None
        return True

    def listed(self) -> list[tuple[str, str]]:
        return sorted(path.stem.partition(".")[::2] for path in self._folder.glob("*.*.json"))

    def _path(self, user: str, site: Site) -> Path:
        return self._folder / f"{user}.{site}.json"
