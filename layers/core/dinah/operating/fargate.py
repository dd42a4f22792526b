"""The relay on Fargate: its image in ECR, and infra/relay/template.yaml as a second stack."""

import base64
import hashlib
from contextlib import suppress
from pathlib import Path

from botocore.exceptions import ClientError

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings
from dinah.operating.account import explaining
from dinah.operating.deployment import Deployment
from dinah.operating.programs import Program, Sam
from dinah.operating.stack_settings import TOKEN
from dinah.operating.stacks import UNDER_REVIEW, Stack

_WITHOUT = "Or choose `--relay elsewhere`."
_WITHOUT_ARM = {"use1-az3"}
_PLATFORMS = {"ARM64": "linux/arm64", "X86_64": "linux/amd64"}
_ROLE_SECONDS = 10  # for IAM to spread a new role
_IN_THE_IMAGE = ("infra/relay/Dockerfile", "infra/relay/requirements.txt", "layers/core/dinah/**/*.py")


def relay_stack(deployment: Deployment) -> Stack:
    stack = Stack(deployment.account, f"{deployment.name}-relay")
    if stack.status not in (None, UNDER_REVIEW) and stack.parameters.get("MainStack") != deployment.name:
        raise SettingsError(f"The stack {stack.name} is not the relay of {deployment.name}. Give another --stack.")
    return stack


def remove_relay(deployment: Deployment) -> None:
    """It holds no data, and is billed for as long as it stands."""
    stack, ecr = relay_stack(deployment), deployment.account.client("ecr")
    if stack.status is None:
        return
    stack.delete()
    with explaining("delete the relay's images"), suppress(ecr.exceptions.RepositoryNotFoundException):
        ecr.delete_repository(repositoryName=stack.name.lower(), force=True)


class Fargate:
    """Making one finds out what is missing, and changes nothing."""

    def __init__(self, deployment: Deployment, checkout: Path) -> None:
        self._checkout, self._account = checkout, deployment.account
        self._stack = relay_stack(deployment)
        self._docker = Program("docker", f"The relay's image is built with Docker: install it. {_WITHOUT}")
        if not (processor := self._docker.ask("info", "--format", "{{.Architecture}}")):
            raise SettingsError(
                f"Docker's engine does not answer, and the relay's image needs it. Start it. {_WITHOUT}"
            )
        self._architecture = "ARM64" if processor in ("aarch64", "arm64") else "X86_64"
        kept = {name: self._stack.parameters[name] for name in ("Vpc", "Subnets") if self._stack.exists}
        self._network = self._usable(kept or self._default_network())

    def deploy(self, deployment: Deployment, settings: Settings, sam: Sam, clock: Clock) -> None:
        self._make_service_role(clock)
        parameters = {
            "MainStack": deployment.name,
            "EventsUrl": deployment.stack.outputs["EventsUrl"],
            "Image": self._image(),
            "Architecture": self._architecture,
            "JoinSeconds": f"{settings.join_seconds:g}",
            "DiscordApi": settings.discord_api,
            "TokenVersion": str(deployment.secret_store.version(TOKEN)),
            "LogRetentionDays": deployment.stack.parameters["LogRetentionDays"],
        }
        self._stack.clear_failed_start()
        template = self._checkout / "infra/relay/template.yaml"
        sam.deploy(template, self._account, self._stack.name, parameters | self._network)

    def _make_service_role(self, clock: Clock) -> None:
        """ECS makes it along with an account's first cluster, but too late for that cluster's service."""
        with explaining("make ECS's service role"), suppress(ClientError):  # it is there, or not ours to make
            self._account.client("iam").create_service_linked_role(AWSServiceName="ecs.amazonaws.com")
            clock.sleep(_ROLE_SECONDS)

    def _usable(self, network: dict[str, str]) -> dict[str, str]:
        if self._architecture != "ARM64":
            return network
        with explaining("look at the relay's subnets"):
            subnets = self._account.client("ec2").describe_subnets(SubnetIds=network["Subnets"].split(","))["Subnets"]
        usable = sorted(each["SubnetId"] for each in subnets if each.get("AvailabilityZoneId") not in _WITHOUT_ARM)
        if not usable:
            raise SettingsError(f"Fargate runs no ARM tasks in the zone of the relay's subnet. Add another. {_WITHOUT}")
        return network | {"Subnets": ",".join(usable)}

    def _default_network(self) -> dict[str, str]:
        with explaining("find the default VPC"):
            only_default = [{"Name": "default-for-az", "Values": ["true"]}]
            subnets = self._account.client("ec2").describe_subnets(Filters=only_default)["Subnets"]
        if not subnets:
            raise SettingsError(
                f"{self._account.region} has no default VPC for the relay. Run `aws ec2 create-default-vpc`, "
                f"or deploy the relay in a VPC of your own, as in docs/operators/relay.md. {_WITHOUT}"
            )
        return {"Vpc": subnets[0]["VpcId"], "Subnets": ",".join(sorted(each["SubnetId"] for each in subnets))}

    def _image(self) -> str:
        """Tagged by what is in it, so that an unchanged relay is neither built nor restarted."""
        ecr, repository = self._account.client("ecr"), self._stack.name.lower()
        with explaining("make a place for the relay's image"):
            with suppress(ecr.exceptions.RepositoryAlreadyExistsException):
                ecr.create_repository(repositoryName=repository)
            address = ecr.describe_repositories(repositoryNames=[repository])["repositories"][0]["repositoryUri"]
            tag = self._digest()
            if not ecr.batch_get_image(repositoryName=repository, imageIds=[{"imageTag": tag}])["images"]:
                self._push(f"{address}:{tag}", ecr.get_authorization_token()["authorizationData"][0])
        return f"{address}:{tag}"

    def _push(self, image: str, login: dict[str, str]) -> None:
        user, _, password = base64.b64decode(login["authorizationToken"]).decode().partition(":")
        registry = image.partition("/")[0]
        # Named, because DOCKER_DEFAULT_PLATFORM would otherwise build for another processor than the task's.
        options = ("--platform", _PLATFORMS[self._architecture], "--file", "infra/relay/Dockerfile", "--tag", image)
        self._docker.run("build", *options, ".", folder=self._checkout)
        self._docker.run("login", "--username", user, "--password-stdin", registry, secret_input=password)
        try:
            self._docker.run("push", image)
        finally:
            self._docker.ask("logout", registry)

    def _digest(self) -> str:
        digest = hashlib.sha256(self._architecture.encode())
        for path in sorted(path for pattern in _IN_THE_IMAGE for path in self._checkout.glob(pattern)):
            digest.update(path.relative_to(self._checkout).as_posix().encode() + b"\0" + path.read_bytes())
        return digest.hexdigest()[:16]
