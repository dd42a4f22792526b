"""The checkout, and the programs that build and deploy it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from dinah.core.errors import SettingsError
from dinah.operating.account import AwsAccount
from dinah.operating.stack_settings import PROMPTS, SECRETS

_SAM_GUIDE = "https://docs.aws.amazon.com/serverless-application-model/latest/developerguide/install-sam-cli.html"


def find_checkout() -> Path:
    """The one that this code runs from, so that what is checked is what is deployed."""
    for folder in Path(__file__).resolve().parents:
        if (folder / "template.yaml").is_file() and (folder / "infra/build.py").is_file():
            return folder
    raise SettingsError(
        "`dinah setup` builds the stack from a checkout, and this Dinah was installed without one. "
        "Clone the repository, and there run `make install` and `.venv/bin/dinah setup`."
    )


class Program:
    def __init__(self, name: str, remedy: str, also_in: Path | None = None) -> None:
        found = shutil.which(name) or (also_in and shutil.which(name, path=also_in))
        if not found:
            raise SettingsError(f"`{name}` was not found on PATH. {remedy}")
        self._name, self._path = name, found

    def run(
        self,
        *arguments: str | Path,
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
        secret_input: str = "",
    ) -> None:
        """Its output goes to the operator."""
        command = [self._path, *arguments]
        given = _without_secrets() | dict(environment or {})
        if subprocess.run(command, cwd=folder, env=given, input=secret_input, text=True).returncode:  # noqa: S603
            raise SettingsError(f"`{self._name} {arguments[0]}` failed, and says why above. Mend that, and run again.")

    def ask(self, *arguments: str) -> str | None:
        """Its output, or None if it failed."""
        command = [self._path, *arguments]
        result = subprocess.run(command, env=_without_secrets(), capture_output=True, text=True)  # noqa: S603
        return None if result.returncode else result.stdout.strip()


def _without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in SECRETS}


class Sam:
    """It works in a scratch folder, so no samconfig.toml and no earlier build has a say in the deploy."""

    def __init__(self, checkout: Path, scratch: Path) -> None:
        self._checkout, self._scratch = checkout, scratch
        if sys.platform == "win32":
            raise SettingsError("The stack can't be built on Windows itself. Run `dinah setup` in WSL.")
        remedy = f"Run `make .venv/sam/.installed` in {checkout}, or install the AWS SAM CLI: {_SAM_GUIDE}"
        self._program = Program("sam", remedy, checkout / ".venv/sam/bin")
        Program("make", "SAM's build needs it.")

    def build(self, prompts: Path) -> Path:
        """The built template."""
        built = self._scratch / "build"
        options = ("--template", self._checkout / "template.yaml", "--build-dir", built, "--no-cached")
        self._program.run("build", *options, folder=self._scratch, environment={PROMPTS: str(prompts.resolve())})
        return built / "template.yaml"

    def deploy(self, template: Path, account: AwsAccount, stack: str, parameters: Mapping[str, str]) -> None:
        self._program.run(
            "deploy",
            *("--template", template, "--stack-name", stack, "--region", account.region, "--resolve-s3"),
            *("--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset", "--no-fail-on-empty-changeset"),
            "--parameter-overrides",
            *('{}="{}"'.format(name, value.replace('"', '\\"')) for name, value in parameters.items()),
            folder=self._scratch,
        )
