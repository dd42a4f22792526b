"""A stack's secrets and other settings in SSM, under /dinah/<stack>/."""

from collections.abc import Mapping
from typing import Any

from dinah.operating.account import AwsAccount, explaining
from dinah.storage.secrets import CLEARED, STAGED, staged_path, with_staged


class SecretStore:
    def __init__(self, account: AwsAccount, path: str) -> None:
        self.path = path
        self._account = account
        self._client = account.client("ssm")

    def staged(self, version: str) -> "SecretStore":
        return SecretStore(self._account, staged_path(self.path, version))

    def in_force(self, version: str) -> dict[str, str]:
        """What the functions of that version read."""
        staged = self.staged(version).values() if version else {}
        return with_staged(self.values(), staged)

    def settle(self, version: str) -> None:
        """Moves what is staged for that version up, and deletes all that is staged."""
        if version:
            self.change(
                {name: "" if value == CLEARED else value for name, value in self.staged(version).values().items()}
            )
        with explaining(f"tidy {self.path} in SSM"):
            pages = self._client.get_paginator("get_parameters_by_path")
            found = pages.paginate(Path=f"{self.path}/{STAGED}", Recursive=True).build_full_result()
            for each in found.get("Parameters", []):
                self._client.delete_parameter(Name=each["Name"])

    def values(self) -> dict[str, str]:
        return {name: each["Value"] for name, each in self._entries().items()}

    def version(self, name: str) -> int:
        return int(self._entries()[name]["Version"])

    def change(self, values: Mapping[str, str]) -> None:
        """An empty value deletes. What is already so is not written."""
        entries = self._entries()
        with explaining(f"write under {self.path} in SSM"):
            for name, value in values.items():
                entry = entries.get(name, {"Name": f"{self.path}/{name}", "Value": ""})
                if value == entry["Value"]:
                    continue
                if value:
                    self._client.put_parameter(Name=entry["Name"], Value=value, Type="SecureString", Overwrite=True)
                else:
                    self._client.delete_parameter(Name=entry["Name"])

    def _entries(self) -> dict[str, dict[str, Any]]:
        with explaining(f"read {self.path} in SSM"):
            pages = self._client.get_paginator("get_parameters_by_path").paginate(Path=self.path, WithDecryption=True)
            return {each["Name"].rpartition("/")[2].upper(): each for page in pages for each in page["Parameters"]}
