"""The operator's AWS account."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ProfileNotFound
from botocore.exceptions import ConnectionError as Unreachable

from dinah.core.errors import SettingsError
from dinah.storage.aws import CLIENT_CONFIG, error_code

_LONG_TIMEOUTS = CLIENT_CONFIG.merge(Config(connect_timeout=10, read_timeout=30))  # a home line, and no deadline


class AwsAccount:
    """Raises SettingsError, which names what is missing."""

    def __init__(self) -> None:
        with explaining("find the account"):
            self._session: Any = boto3.Session()
            if not self._session.region_name:
                raise SettingsError("No AWS region is set. Set AWS_REGION, such as us-east-1, or run `aws configure`.")
            self.region: str = self._session.region_name
            self._clients: dict[str, Any] = {}
            self.id: str = self.client("sts").get_caller_identity()["Account"]

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._session.client(service, config=_LONG_TIMEOUTS)
            weakref.finalize(self, self._clients[service].close)
        return self._clients[service]


@contextmanager
def explaining(purpose: str) -> Iterator[None]:
    """Turns boto3's errors into ours. `purpose` follows "to"."""
    try:
        yield
    except NoCredentialsError:
        raise SettingsError(
            "No AWS credentials were found. Run `aws login`, `aws sso login` or `aws configure`, or set AWS_PROFILE."
        ) from None
    except ProfileNotFound as error:
        raise SettingsError(f"{error}. Check AWS_PROFILE.") from None
    except Unreachable:
        raise SettingsError(f"AWS could not be reached to {purpose}. Check the network and the region.") from None
    except (BotoCoreError, ClientError) as error:
        call = f" in {error.operation_name}" if isinstance(error, ClientError) else ""
        raise SettingsError(
            f"AWS failed to {purpose} ({error_code(error)}{call}). "
            "Check that your credentials are current (`aws login` renews them), and that they allow it."
        ) from None
