"""One deploy of a built stack, in which its functions and its secrets change together."""

import secrets
from collections.abc import Mapping
from pathlib import Path

from dinah.core.clock import Clock
from dinah.core.errors import DinahError
from dinah.operations.deployment import Deployment
from dinah.operations.programs import Sam
from dinah.operations.stack_settings import SETTINGS_VERSION
from dinah.storage.secrets import CLEARED


def deploy(
    deployment: Deployment,
    sam: Sam,
    built: Path,
    parameters: Mapping[str, str],
    stored: Mapping[str, str],
    clock: Clock,
) -> None:
    """An empty value in `stored` deletes. If it fails, the stack goes on as it was, with the secrets that it had."""
    vault, version = deployment.vault, parameters[SETTINGS_VERSION]
    if not deployment.stack.exists:  # nothing reads them yet
        vault.change(stored)
    else:
        vault.settle(deployment.settings_version)  # an earlier run may have stopped after its deploy
        before = vault.values()
        if changed := {name: value or CLEARED for name, value in stored.items() if value != before.get(name, "")}:
            version = secrets.token_hex(6)
            vault.staged(version).change(changed)
    deployment.stack.clear_failed_start()
    try:
        sam.deploy(built, deployment.account, deployment.name, {**parameters, SETTINGS_VERSION: version})
    except DinahError:
        # SAM may have lost sight of a deploy that went through, so it is the stack that says which secrets hold.
        vault.settle(deployment.stack.when_settled(clock).parameters.get(SETTINGS_VERSION, ""))
        raise
    vault.settle(version)
