"""The settings that a stack keeps in SSM, which take the place of its functions' variables."""

import os

import boto3
from aws_lambda_powertools.utilities.parameters import SSMProvider
from aws_lambda_powertools.utilities.parameters.exceptions import GetParameterError
from botocore.exceptions import BotoCoreError, ClientError

from dinah.domain.errors import SettingsError, StoreError
from dinah.domain.settings import Settings
from dinah.storage.aws import CLIENT_CONFIG, error_code

IN_SSM = "in-ssm"  # the template's stand-in for a value that is a secret
_STORE = "DINAH_STORE"
_KEPT_SECONDS = 300


class Parameters:
    """Reading raises StoreError."""

    def __init__(self) -> None:
        self._path = os.environ["DINAH_SECRETS_PATH"]
        self._client = boto3.client("ssm", config=CLIENT_CONFIG)
        self._provider = SSMProvider(boto3_client=self._client)

    def with_all(self) -> dict[str, str]:
        """The environment, with every parameter on top."""
        try:
            found = self._provider.get_multiple(self._path, max_age=_KEPT_SECONDS, decrypt=True)
        except GetParameterError as error:
            raise StoreError(f"The parameters under {self._path} could not be read from SSM.") from error
        return dict(os.environ) | {name.upper(): str(value) for name, value in found.items()}

    def with_store_alone(self) -> dict[str, str]:
        """For a function that may read no other secret."""
        name = f"{self._path}/{_STORE}"
        try:
            found = self._client.get_parameter(Name=name, WithDecryption=True)
        except (BotoCoreError, ClientError) as error:
            if error_code(error) == "ParameterNotFound":
                return dict(os.environ)
            raise StoreError(f"{name} could not be read from SSM ({error_code(error)}).") from error
        return dict(os.environ) | {_STORE: found["Parameter"]["Value"]}

    def settings(self, values: dict[str, str]) -> Settings:
        """Raises SettingsError."""
        if values[_STORE] == IN_SSM:
            raise SettingsError(
                f"The stack has Postgres=true. Put the database's address in SSM as {self._path}/{_STORE}."
            )
        return Settings.parse(values)
