"""Stand-ins for `sam` and `docker`, as programs on PATH. Each records how it was called.

This `sam` puts the real template on the emulator with no code in it, in a second. Given a real build, it rebuilds only
the core layer and leaves the deploy to the real SAM. No Docker engine runs where the tests do.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Every function does nothing but give the answers that CloudFormation and the self-test wait for.
_HANDLER = """
import json, os, urllib.request

def handle(event, context):
    if "ResponseURL" in event:
        answer = {name: event[name] for name in ("StackId", "RequestId", "LogicalResourceId")}
        body = json.dumps(answer | {"Status": "SUCCESS", "PhysicalResourceId": "nothing"}).encode()
        urllib.request.urlopen(urllib.request.Request(event["ResponseURL"], body, method="PUT"))
    for record in event.get("Records", []):
        import boto3
        answer = {"id": json.loads(record["body"])["id"], "faults": {}, "reply": "Hello."}
        boto3.client("sqs").send_message(QueueUrl=os.environ["DINAH_ANSWERS_URL"], MessageBody=json.dumps(answer))
"""


class Programs:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        for name in ("sam", "docker"):
            (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -P "{__file__}" "{folder}" {name} "$@"\n')
            (folder / name).chmod(0o755)
        self.path = f"{folder}{os.pathsep}{os.environ['PATH']}"

    def use_real_sam(self, sam, built):
        (self.folder / "real.json").write_text(json.dumps([str(sam), str(built)]))

    def fail_once(self, program, command):
        (self.folder / f"fail-{program}-{command}").touch()

    def run_during(self, program, command, script):
        (self.folder / f"during-{program}-{command}").write_text(script)

    def calls(self, program=None):
        log = self.folder / "calls"
        calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        return [call for call in calls if program in (None, call["program"])]

    def commands(self, program):
        return [call["arguments"][0] for call in self.calls(program)]


def _option(arguments, name):
    return arguments[arguments.index(name) + 1]


def _build(arguments):
    target = Path(_option(arguments, "--build-dir"))
    shutil.copytree(os.environ["DINAH_PROMPTS"], target / "python/dinah/own_prompts")
    shutil.copy(_option(arguments, "--template"), target / "template.yaml")


def _rebuild_core(arguments, built):
    target = Path(_option(arguments, "--build-dir"))
    shutil.copytree(built, target, ignore=shutil.ignore_patterns("CoreLayer"))
    subprocess.run(["make", "build-CoreLayer", f"ARTIFACTS_DIR={target / 'CoreLayer'}"], cwd=ROOT, check=True)


def _deploy(arguments):
    import boto3

    template, name = Path(_option(arguments, "--template")), _option(arguments, "--stack-name")
    code, key = io.BytesIO(), f"{name}-{time.time_ns()}"
    with zipfile.ZipFile(code, "w") as archive:
        archive.writestr("handler.py", _HANDLER)
        for path in template.parent.glob("python/**/*"):
            archive.write(path, path.relative_to(template.parent))
    s3, formation = boto3.client("s3"), boto3.client("cloudformation")
    s3.create_bucket(Bucket="artifacts")
    s3.put_object(Bucket="artifacts", Key=key, Body=code.getvalue())
    for path in (ROOT / "infra/pacing").iterdir():
        s3.put_object(Bucket="artifacts", Key=path.name, Body=path.read_bytes())
    body = re.sub(r"(ContentUri|CodeUri): .*", rf"\1: s3://artifacts/{key}", template.read_text())
    body = re.sub(r"DefinitionUri: .*/", "DefinitionUri: s3://artifacts/", body)
    overrides = [each.partition("=") for each in arguments[arguments.index("--parameter-overrides") + 1 :]]
    request = {"StackName": name, "TemplateBody": body, "Capabilities": ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]}
    request["Parameters"] = [{"ParameterKey": key, "ParameterValue": json.loads(value)} for key, _, value in overrides]
    try:
        formation.create_stack(**request)
    except formation.exceptions.AlreadyExistsException:
        formation.update_stack(**request)
    while (status := formation.describe_stacks(StackName=name)["Stacks"][0]["StackStatus"]).endswith("PROGRESS"):
        time.sleep(0.02)
    assert status in ("CREATE_COMPLETE", "UPDATE_COMPLETE"), formation.describe_stack_events(StackName=name)


def _docker(folder, arguments):
    session = folder / "logged-in"
    match arguments[0]:
        case "info":
            sys.stdout.write("aarch64\n")
        case "build":
            assert Path(_option(arguments, "--file")).is_file()
            assert _option(arguments, "--platform") == "linux/arm64"
        case "login":
            assert "--password-stdin" in arguments
            assert sys.stdin.read()
            session.write_text(arguments[-1])
        case "logout":
            session.unlink()
        case "push":
            import boto3

            registry, repository, tag = re.fullmatch(r"(.+)/(.+):(.+)", arguments[1]).groups()
            assert session.read_text() == registry
            boto3.client("ecr").put_image(repositoryName=repository, imageTag=tag, imageManifest=json.dumps([tag]))


def _main(folder, program, *arguments):
    folder = Path(folder)
    with (folder / "calls").open("a") as log:
        log.write(json.dumps({"program": program, "arguments": arguments, "variables": list(os.environ)}) + "\n")
    if (during := folder / f"during-{program}-{arguments[0]}").exists():
        subprocess.run([sys.executable, during, *arguments], check=True)
    if (failure := folder / f"fail-{program}-{arguments[0]}").exists():
        failure.unlink()
        sys.exit(f"{program} failed, as the test asked")
    if program == "docker":
        return _docker(folder, arguments)
    if not (folder / "real.json").exists():
        return _build(arguments) if arguments[0] == "build" else _deploy(arguments)
    sam, built = json.loads((folder / "real.json").read_text())
    return _rebuild_core(arguments, built) if arguments[0] == "build" else os.execv(sam, [sam, *arguments])


if __name__ == "__main__":
    _main(*sys.argv[1:])
