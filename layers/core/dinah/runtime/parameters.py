"""The settings that a stack keeps in SSM, which take the place of its functions' variables."""

import math
import os
import time

from botocore.exceptions import BotoCoreError, ClientError

from dinah.core.errors import SettingsError, StoreError
from dinah.core.settings import Settings
from dinah.storage.aws import aws_client, error_code
from dinah.storage.secrets import IN_SSM, staged_path, with_staged

_STORE = "DINAH_STORE"
_KEPT_SECONDS = 300


class Parameters:
    """Reading raises StoreError. What is staged is read first, because it is deleted last."""

    def __init__(self) -> None:
        self._path = os.environ["DINAH_SECRETS_PATH"]
        version = os.environ.get("DINAH_SETTINGS_VERSION")
        self._staged_path = staged_path(self._path, version) if version else None
        self._client = aws_client("ssm")
        self._kept: dict[str, str] = {}
        self._read_at = -math.inf

    def with_all(self, *, afresh: bool = False) -> dict[str, str]:
        """The environment, with every parameter on top."""
        if afresh or time.monotonic() - self._read_at > _KEPT_SECONDS:
            staged = self._under(self._staged_path) if self._staged_path else {}
            self._kept, self._read_at = with_staged(self._under(self._path), staged), time.monotonic()
        return dict(os.environ) | self._kept

    def with_store_alone(self) -> dict[str, str]:
        """For a function that may read no other secret."""
        staged = self._store_under(self._staged_path) if self._staged_path else {}
        return dict(os.environ) | with_staged(self._store_under(self._path), staged)

    def settings(self, values: dict[str, str]) -> Settings:
        """Raises SettingsError."""
        if values[_STORE] == IN_SSM:
            raise SettingsError(
                f"The stack has Postgres=true. Put the database's address in SSM as {self._path}/{_STORE}."
            )
        return Settings.parse(values)

    def _under(self, path: str) -> dict[str, str]:
        try:
            pages = self._client.get_paginator("get_parameters_by_path").paginate(Path=path, WithDecryption=True)
            found = [each for page in pages for each in page["Parameters"]]
        except (BotoCoreError, ClientError) as error:
            raise StoreError(
                f"The parameters under {path} could not be read from SSM ({error_code(error)})."
            ) from error
        return {each["Name"].rpartition("/")[2].upper(): each["Value"] for each in found}

    def _store_under(self, path: str) -> dict[str, str]:
        name = f"{path}/{_STORE}"
        try:
            return {_STORE: self._client.get_parameter(Name=name, WithDecryption=True)["Parameter"]["Value"]}
        except (BotoCoreError, ClientError) as error:
            if error_code(error) == "ParameterNotFound":
                return {}
            raise StoreError(f"{name} could not be read from SSM ({error_code(error)}).") from error
