"""A stack's life with the real SAM: a plain build and deploy, then `dinah setup` as its upgrade."""

import json
import os
import shutil
import subprocess
import time

import boto3
import pytest
import yaml

from dinah.core.clock import Clock
from dinah.core.errors import SettingsError
from dinah.operating import stacks
from dinah.operating.account import AwsAccount
from dinah.operating.self_test import SelfTest
from dinah.runtime.step_functions import execution_input
from dinah.transports.discord.queued import message_job
from dinah.transports.discord.relayed import RelayedMessage
from dinah.transports.discord.targets import ChannelTarget
from tests.fakes.discord import DM_CHANNEL, OWNER, TOKEN, FakeDiscord, snowflake
from tests.fakes.models import KEY, failure
from tests.fakes.portal import FakePortal
from tests.fakes.programs import Programs
from tests.stack import released_table
from tests.support.emulator import OWN_PROMPTS, PACKAGED, SAM, Stack, sam, sam_environment
from tests.support.processes import ROOT, eventually, run_dinah


def _without_libraries(built, folder):
    """The build, less what SAM would spend a minute compressing again: a deploy has put those layers in S3."""
    template, packaged = (yaml.safe_load((built / name).read_text()) for name in ("template.yaml", PACKAGED))
    libraries = [name for name in template["Resources"] if name.endswith("Layer") and name != "CoreLayer"]
    for name in [*libraries, "Pacing", "PacingOfThree"]:
        template["Resources"][name] = packaged["Resources"][name]
    shutil.copytree(built, folder, ignore=shutil.ignore_patterns(*libraries))
    (folder / "template.yaml").write_text(yaml.safe_dump(template))
    return folder


@pytest.mark.needs("check_ins", "club", "culture")
def test_an_upgrade_keeps_the_data_and_ships_new_prompts_and_deleting_keeps_the_table(aws, built, models, tmp_path):
    with FakePortal() as discord:
        parameters = {"DiscordPublicKey": discord.public_key, "DiscordApi": discord.url, "Persona": "zoe"}
        parameters |= {"Model": "big", "ModelBaseUrl": models.url, "VjudgeUrl": "http://127.0.0.1:9"}
        parameters |= {"PacingWorkflow": "STANDARD"}  # as every earlier release's stack has
        stack = Stack("kept", built, aws, parameters, {"DISCORD_TOKEN": TOKEN, "OPENAI_API_KEY": KEY})
        discord.reach = lambda address: stack.post if stack.ids["HttpApi"] in address else None
        chat = discord.deliver(discord.command("chat", message="My cat is Tom.", server=None), stack.post)
        discord.wait_for(lambda: chat.messages, 120)
        assert "keeps a lighthouse" in models.last_prompt
        eventually(lambda: _is_idle(stack), 60)  # or a job might change the items before the upgrade does
        released_table.fill(stack.ids["Table"])
        waiting_part = _start_a_long_wait(stack)

        shutil.copytree(OWN_PROMPTS, "mine")
        (tmp_path / "mine/personas/zoe/profile/1_character.md").write_text("You are Zoe, who keeps bees.")
        programs = Programs(tmp_path / "programs")
        programs.use_real_sam(SAM, _without_libraries(built, tmp_path / "light"))
        machine = sam_environment(tmp_path) | {"PATH": programs.path, "DINAH_PROMPTS": "mine"}
        models.key = machine["OPENAI_API_KEY"] = "sk-next"
        flags = ["--set", 'DINAH_MODEL=new "big" one', "--set", "OPENAI_API_KEY", "--set", "MaxMemory=512"]
        flags += ["--set", "PacingWorkflow=EXPRESS"]
        models.say("Checked.", "Hello from Lambda.\n⟦k1 risk=no mood=plain⟧")
        result = run_dinah("setup", "--stack", "kept", "--yes", *flags, settings=machine)
        assert result.returncode == 0, result.stdout + result.stderr
        assert "It works. The reply: Hello from Lambda.\n" in result.stdout
        assert stack.ids["HttpApi"] in discord.application["interactions_endpoint_url"]
        assert [secret for secret in (TOKEN, KEY) if secret in result.stdout + result.stderr] == []

        _assert_that_only_new_parts_go_by_express(stack, waiting_part)
        released_table.assert_that_every_item_is_kept_and_readable(stack.ids["Table"])
        released_table.assert_that_the_stack_serves_it(stack, discord, models)

        _bury_a_dm(stack, "Who is my cat?")
        models.say("Tom, of course.")
        assert run_dinah("dead-letters", "replay", "--all", "--stack", "kept").returncode == 0
        discord.wait_for(lambda: any("Tom, of course." in message.text for message in discord.messages), 120)
        assert all(words in models.last_prompt for words in ("keeps bees", "My cat is Tom."))
        assert models.chats[-1]["model"] == 'new "big" one'

        released_table.drop_its_club(stack.ids["Table"])
        examined = run_dinah("doctor", "--stack", "kept")
        assert examined.returncode == 0, examined.stdout
        _assert_that_the_self_test_names_each_fault(stack, models)
        assert discord.violations == []

    sam("delete", "--stack-name", "kept", "--no-prompts", "--region", "us-east-1", folder=tmp_path)
    functions = boto3.client("lambda").list_functions()["Functions"]
    assert stack.ids["WorkerFunction"] not in [each["FunctionName"] for each in functions]
    assert "My cat is Tom." in str(boto3.client("dynamodb").scan(TableName=stack.ids["Table"])["Items"])


def _is_idle(stack):
    counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    queues = (stack.ids[name] for name in ("Queue", "BackgroundQueue"))
    found = (boto3.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=counts) for url in queues)
    return all(each["Attributes"][count] == "0" for each in found for count in counts)


def _start_a_long_wait(stack):
    given = json.dumps(execution_input("1", "channel-1", [290]))
    return boto3.client("stepfunctions").start_execution(stateMachineArn=stack.ids["Pacing"], input=given)


def _assert_that_only_new_parts_go_by_express(stack, waiting_part):
    """Deleting the machine that has been replaced would end its runs."""
    machines = boto3.client("stepfunctions")
    worker = boto3.client("lambda").get_function_configuration(FunctionName=stack.ids["WorkerFunction"])
    used = (worker["Environment"]["Variables"][name] for name in ("DINAH_STATE_MACHINE", "DINAH_TIMER"))
    assert [machines.describe_state_machine(stateMachineArn=arn)["type"] for arn in used] == ["EXPRESS", "STANDARD"]
    assert machines.describe_state_machine(stateMachineArn=stack.ids["Pacing"])["type"] == "STANDARD"
    assert machines.describe_execution(executionArn=waiting_part["executionArn"])["status"] in ("RUNNING", "SUCCEEDED")


def _assert_that_the_self_test_names_each_fault(stack, models):
    client, worker = boto3.client("lambda"), stack.ids["WorkerFunction"]
    self_test = SelfTest(stacks.Stack(AwsAccount(), stack.name), Clock())

    models.say(failure(402))
    with pytest.raises(SettingsError, match=r"Inside Lambda, model: .* has no credit left"):
        self_test.run()

    _, trigger = client.list_event_source_mappings(FunctionName=worker)["EventSourceMappings"]
    client.update_event_source_mapping(UUID=trigger["UUID"], Enabled=False)
    with pytest.raises(SettingsError, match=r"^A queue's trigger is disabled"):
        self_test.run()

    client.update_event_source_mapping(UUID=trigger["UUID"], Enabled=True)
    client.update_function_configuration(FunctionName=worker, Handler="gone.handle")
    examined = run_dinah("doctor", "--stack", stack.name)
    assert examined.returncode == 1
    assert "The worker function's handler is broken" in examined.stdout
    assert "trigger" not in examined.stdout


def _bury_a_dm(stack, text):
    message = RelayedMessage(id=snowflake(), reason="dm", user=OWNER, name="Ana", channel=DM_CHANNEL, text=text)
    then = time.time() - 2 * 3600
    job = message_job(message, "zoe", ChannelTarget.of(message, then), then, admitted=True)
    boto3.client("sqs").send_message(
        QueueUrl=stack.ids["DeadLetters"],
        MessageBody=job.to_json(),
        MessageGroupId=job.lane,
        MessageDeduplicationId=job.id,
    )


def test_the_built_webhook_speaks_the_operators_words(built):
    with FakeDiscord() as discord:
        body = json.dumps(discord.command("chat", message="hi").payload)
        http = {"method": "POST", "path": "/interactions", "sourceIp": "127.0.0.1"}
        event = {"version": "2.0", "body": body, "headers": discord.signed(body.encode())}
        folders = [built / "WebhookFunction", built / "WebhookLayer/python", built / "CoreLayer/python"]
        environment = os.environ | {"PYTHONPATH": ":".join(map(str, folders)), "AWS_REGION": "test"}
        environment |= {"DISCORD_PUBLIC_KEY": discord.public_key, "AWS_ENDPOINT_URL": "http://127.0.0.1:9"}

    answer = subprocess.run(
        [
            ROOT / ".venv/emulator/bin/python",
            "-Sc",
            "import handler, json, sys; print(handler.handle(json.load(sys.stdin), None))",
        ],
        input=json.dumps(event | {"requestContext": {"http": http}}),
        env=environment | {"DINAH_QUEUE_URL": "http://127.0.0.1:9/down"},
        capture_output=True,
        text=True,
    )

    assert "The lighthouse is dark." in answer.stdout, answer.stderr
