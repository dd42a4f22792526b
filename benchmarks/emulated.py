"""What the functions need on the emulator when a benchmark runs them itself, and the events that Lambda would send."""

import json
from functools import partial
from typing import Any

import boto3

from benchmarks.hosted import Hosted
from tests.fakes.discord import TOKEN, FakeDiscord
from tests.support.processes import ROOT

MACHINES = {
    "DINAH_STATE_MACHINE": "two_parts",
    "DINAH_STATE_MACHINE_OF_THREE": "three_parts",
    "DINAH_TIMER": "timer",
    "DINAH_BACKGROUND_TIMER": "timer",
}
QUEUES = ("DINAH_QUEUE_URL", "DINAH_BACKGROUND_QUEUE_URL")


def sqs_event(job: str) -> dict[str, Any]:
    record = {"messageId": "1", "receiptHandle": "-", "body": job, "attributes": {"ApproximateReceiveCount": "1"}}
    return {"Records": [record]}


def http_api_event(path: str, body: bytes, headers: dict[str, str]) -> dict[str, Any]:
    request = {"http": {"method": "POST", "path": path, "sourceIp": "127.0.0.1"}}
    lower = {name.lower(): value for name, value in headers.items()}
    return {"version": "2.0", "headers": lower, "body": body.decode(), "requestContext": request}


def create_resources(hosted: Hosted, discord: FakeDiscord) -> dict[str, str]:
    """The queues, the state machines and the secrets, on the emulator. Returns the functions' environment."""
    create = partial(boto3.client("sqs").create_queue, Attributes={"FifoQueue": "true"})
    queues = {variable: create(QueueName=f"{variable}.fifo")["QueueUrl"] for variable in QUEUES}
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "states.amazonaws.com"}}
    role = boto3.client("iam").create_role(
        RoleName="pacing", AssumeRolePolicyDocument=json.dumps({"Statement": [trust]})
    )
    machines = {}
    for variable, name in MACHINES.items():
        definition = (ROOT / f"infra/pacing/{name}.asl.json").read_text("utf-8")
        queue = queues[QUEUES["BACKGROUND" in variable]]
        machines[variable] = boto3.client("stepfunctions").create_state_machine(
            name=variable,
            definition=definition.replace("${Partition}", "aws").replace("${QueueUrl}", queue),
            roleArn=role["Role"]["Arn"],
        )["stateMachineArn"]
    for name, value in {"DISCORD_TOKEN": TOKEN, "OPENAI_API_KEY": hosted.key}.items():
        boto3.client("ssm").put_parameter(Name=f"/dinah/bench/{name}", Value=value, Type="SecureString")
    made = machines | queues
    return made | {
        "AWS_REGION": "us-east-1",
        "DINAH_SECRETS_PATH": "/dinah/bench",
        "DINAH_RELEASE": "arn:aws:lambda:us-east-1:000000000000:layer:bench-core:1",
        "DINAH_MODEL": "big",
        "OPENAI_BASE_URL": hosted.url,
        "DINAH_DISCORD_API": discord.url,
        "DISCORD_PUBLIC_KEY": discord.public_key,
    }


def create_table() -> str:
    boto3.client("dynamodb").create_table(
        TableName="bench",
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
    )
    return "dynamodb://bench"
