"""What the emulator does not check."""

import json
import re
import subprocess
from functools import reduce
from operator import getitem

import pytest
import yaml

from benchmarks.cold_start import WARM
from dinah.core.jobs import MAX_RECEIPTS, Job
from dinah.core.metrics import Metric
from dinah.features import NAMES
from dinah.jobs.responder import TOO_OLD_SECONDS
from dinah.operating.bundle_prompts import MAX_BYTES as MAX_PROMPT_BYTES
from dinah.runtime.cloud_bot import CloudMetrics
from dinah.runtime.step_functions import execution_input
from dinah.turn.pacing.parts import delays
from tests.support.imports import feature_modules, unmet_imports
from tests.support.processes import ROOT


class TemplateLoader(yaml.SafeLoader):
    pass


TemplateLoader.add_multi_constructor("!", lambda loader, tag, node: f"{tag} {node.value}")
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), TemplateLoader)
RESOURCES = TEMPLATE["Resources"]
FUNCTIONS = [name for name, resource in RESOURCES.items() if resource["Type"] == "AWS::Serverless::Function"]


def properties(name):
    return RESOURCES[name]["Properties"]


def statements(role, effect="Allow"):
    found = (each for policy in properties(role)["Policies"] for each in policy["PolicyDocument"]["Statement"])
    return [each for each in found if each["Effect"] == effect]


def grants(role):
    return {(action, str(each["Resource"])) for each in statements(role) for action in each["Action"]}


def layers_of(function):
    """The optional ones too."""
    return re.findall(r"\b(\w+Layer)\b", str(properties(function)["Layers"]))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_function_with_its_layers_fits_lambda(built, function):
    files = [path for part in (function, *layers_of(function)) for path in (built / part).rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) + MAX_PROMPT_BYTES < 250 * 2**20


# They are loaded only on a laptop, or only in a function that has their layer.
EMBEDDED = (
    "dinah.llm.embedded",
    "dinah.memory.indexes.chroma",
    "dinah.memory.indexes.faiss",
    "dinah.features.campus.chromium",
)
ENGINE, PINECONE = "dinah.features.maths.engine.__main__", "dinah.memory.indexes.pinecone"


@pytest.mark.parametrize("function", [each for each in FUNCTIONS if each != "MathsFunction" or "maths" in NAMES])
def test_every_import_that_a_function_can_reach_is_in_its_own_layers(built, function):
    handler = (built / function / "handler.py").read_text()
    modules = {*re.findall(r"from (dinah[\w.]+) import", handler), *([ENGINE] if function == "MathsFunction" else [])}
    modules |= {"WebhookFunction": feature_modules("spec"), "MathsFunction": set()}.get(
        function, feature_modules("spec", "feature")
    )
    layers = layers_of(function)
    environment = {"PYTHONPATH": ":".join(str(built / layer / "python") for layer in layers)}
    elsewhere = [*EMBEDDED, *([] if "PineconeLayer" in layers else [PINECONE])]
    elsewhere += [] if "McpLayer" in layers else ["dinah.features.mcp.client"]
    python = [ROOT / ".venv/emulator/bin/python", "-S"]

    assert modules
    assert unmet_imports(python, modules, never_loaded=elsewhere, environment=environment) == []


def test_every_module_is_precompiled_for_lambdas_python(built):
    runtime = TEMPLATE["Globals"]["Function"]["Runtime"]
    tag = "cpython-" + runtime.removeprefix("python").replace(".", "")
    sources = list(built.rglob("*.py"))
    assert len(sources) > 1000
    assert [path for path in sources if not (path.parent / f"__pycache__/{path.stem}.{tag}.pyc").exists()] == []


def test_the_webhook_loads_nothing_heavy(built):
    folders = [built / "WebhookFunction", *(built / layer / "python" for layer in layers_of("WebhookFunction"))]
    environment = {"PYTHONPATH": ":".join(map(str, folders)), "DISCORD_PUBLIC_KEY": "ab" * 32, "AWS_REGION": "test"}
    environment |= {"DINAH_QUEUE_URL": "http://127.0.0.1:9/q", "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    command = [ROOT / ".venv/emulator/bin/python", "-S", "-c", "import handler, sys; print(*sys.modules)"]

    loaded = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.split()

    assert "mangum" in loaded
    assert not {"pydantic", "httpx2", "boto3", "botocore.client", "dinah.storage", "sqlite3"} & set(loaded)


def test_each_function_has_a_role_of_its_own_with_no_wildcard():
    roles = [properties(function)["Role"].split()[1].removesuffix(".Arn") for function in FUNCTIONS]
    assert len(set(roles)) == len(FUNCTIONS)
    for role in roles:
        assert "ManagedPolicyArns" not in properties(role)
        assert all("*" not in action and resource != "*" for action, resource in grants(role))


def test_the_webhook_and_the_state_machine_can_only_queue():
    sending = {("sqs:SendMessage", str(["GetAtt Queue.Arn", "GetAtt BackgroundQueue.Arn"]))}
    assert grants("PacingRole") == sending
    assert {grant for grant in grants("WebhookRole") if not grant[0].startswith("logs:")} == sending


def test_the_maths_function_has_no_setting_and_may_only_log():
    assert "Environment" not in properties("MathsFunction") | TEMPLATE["Globals"]["Function"]
    assert {action.partition(":")[0] for action, _ in grants("MathsRole")} == {"logs"}


def memory_sizes(function):
    """With MaxMemory=512, and without."""
    size = properties(function)["MemorySize"]
    return re.findall(r"value='(\d+|WorkerMemory)'", size) if isinstance(size, str) else [str(size)] * 2


def test_one_parameter_caps_every_functions_memory():
    assert {memory_sizes(function)[0] for function in FUNCTIONS} == {"512"}


def test_secrets_are_read_under_the_stacks_own_name_only():
    roles = [name for name, resource in RESOURCES.items() if resource["Type"] == "AWS::IAM::Role"]
    reads = {role: each["Resource"] for role in roles for each in statements(role) if "ssm:" in str(each["Action"])}
    for role in ("WorkerRole", "EventsRole"):
        assert all(re.search(r"/dinah/\$\{AWS::StackName\}(/\*)?$", arn) for arn in reads.pop(role))
    assert reads.keys() == {"RefreshRole", "CultureRole"}
    only_the_store = r"/dinah/\$\{AWS::StackName\}/(staged/\*/)?DINAH_STORE$"
    assert all(re.search(only_the_store, arn) for arns in reads.values() for arn in arns)


def test_the_events_function_may_not_read_campus_logins():
    by_name, from_above = statements("EventsRole", "Deny")
    assert by_name["Resource"].endswith("/dinah/${AWS::StackName}/campus*")
    assert from_above["Condition"] == {"StringEquals": {"ssm:Recursive": "true"}}


def test_concurrency_is_capped_on_the_trigger_and_never_reserved():
    triggers = [each["Properties"] for each in properties("WorkerFunction")["Events"].values() if each["Type"] == "SQS"]
    assert {each["Queue"]: each["ScalingConfig"]["MaximumConcurrency"] for each in triggers} == {
        "GetAtt Queue.Arn": "Ref MaxConcurrency",
        "GetAtt BackgroundQueue.Arn": "Ref MaxBackground",
    }
    assert properties("BackgroundQueue") == properties("Queue")
    assert not any("ReservedConcurrentExecutions" in properties(function) for function in FUNCTIONS)


def test_nothing_bills_by_the_hour_but_the_alarms():
    on_demand = ("Serverless", "ApiGatewayV2", "Lambda::Permission", "Logs", "IAM", "SQS", "SNS", "DynamoDB", "Custom")
    on_demand += ("CloudWatch::Alarm",)
    assert all(resource["Type"].removeprefix("AWS::").startswith(on_demand) for resource in RESOURCES.values())
    assert properties("Table")["BillingMode"] == "PAY_PER_REQUEST"
    assert not any("ProvisionedConcurrencyConfig" in properties(function) for function in FUNCTIONS)


def test_by_default_a_worker_is_warmed_before_lambda_lets_it_go():
    warm = properties("WorkerFunction")["Events"]["Warm"]["Properties"]
    assert (json.loads(warm["Input"]), warm["ScheduleExpression"]) == (WARM, "rate(5 minutes)")
    assert re.findall(r"value='(\w+)'", warm["State"]) == ["KeepsWarm", "ENABLED", "DISABLED"]
    assert TEMPLATE["Parameters"]["KeepWarm"]["Default"] == "true"


def test_express_times_the_parts_which_fit_its_five_minutes_and_never_a_timed_job():
    assert TEMPLATE["Parameters"]["PacingWorkflow"]["Default"] == "EXPRESS"
    machines = [name for name, each in RESOURCES.items() if each["Type"] == "AWS::Serverless::StateMachine"]
    assert [name for name in machines if "Type" in properties(name)] == ["Pacing", "PacingOfThree"]
    states = json.loads((ROOT / properties("PacingOfThree")["DefinitionUri"]).read_text())["States"].values()
    retries = [each for state in states for each in state.get("Retry", [])]
    backing_off = sum(each["IntervalSeconds"] * (2 ** each["MaxAttempts"] - 1) for each in retries)
    assert sum(delays(["word " * 400] * 3, characters_per_second=1)) + backing_off < 300


def test_every_alarm_writes_to_the_operators_address():
    alarms = [name for name, resource in RESOURCES.items() if resource["Type"] == "AWS::CloudWatch::Alarm"]
    assert {tuple(properties(alarm)["AlarmActions"]) for alarm in alarms} == {("Ref Alarms",)}
    subscription = {"TopicArn": "Ref Alarms", "Protocol": "email", "Endpoint": "Ref AlarmEmail"}
    assert properties("AlarmSubscription") == subscription


def test_a_dead_worker_raises_an_alarm_within_ten_minutes_and_a_slow_one_does_not():
    waiting, crash = properties("WaitingJobAlarm"), properties("WorkerCrashAlarm")
    assert waiting["Dimensions"] == [{"Name": "QueueName", "Value": "GetAtt Queue.QueueName"}]
    assert waiting["MetricName"] == "ApproximateAgeOfOldestMessage"
    assert properties("WorkerFunction")["Timeout"] < waiting["Threshold"]
    assert waiting["Threshold"] + waiting["Period"] * (waiting["EvaluationPeriods"] + 2) <= 600  # 2: the metric's lag
    assert (crash["Namespace"], crash["MetricName"], crash["Threshold"]) == ("AWS/Lambda", "Errors", 1)
    assert crash["Dimensions"] == [{"Name": "FunctionName", "Value": "Ref WorkerFunction"}]


def test_one_dead_letter_raises_an_alarm():
    alarm = properties("DeadLettersAlarm")
    assert properties("Queue")["RedrivePolicy"]["deadLetterTargetArn"] == "GetAtt DeadLetters.Arn"
    assert alarm["Dimensions"] == [{"Name": "QueueName", "Value": "GetAtt DeadLetters.QueueName"}]
    assert (alarm["ComparisonOperator"], alarm["Threshold"]) == ("GreaterThanOrEqualToThreshold", 1)


@pytest.mark.parametrize(("alarm", "metric"), [("ErrorsAlarm", Metric.ERRORS), ("StaleClubAlarm", "StaleClubs")])
def test_an_alarm_watches_the_metric_as_it_is_sent(monkeypatch, capsys, alarm, metric):
    monkeypatch.setenv("DINAH_STACK", properties("WorkerFunction")["Environment"]["Variables"]["DINAH_STACK"])
    metrics = CloudMetrics()
    metrics(metric, 1)
    metrics.flush()

    line = json.loads(capsys.readouterr().out)
    (sent,) = line["_aws"]["CloudWatchMetrics"]
    watched = properties(alarm)
    assert (watched["Namespace"], watched["MetricName"]) == (sent["Namespace"], sent["Metrics"][0]["Name"])
    assert [watched["Dimensions"]] == [
        [{"Name": key, "Value": line[key]} for key in keys] for keys in sent["Dimensions"]
    ]


def test_data_can_be_recovered_and_logs_expire():
    assert properties("Table")["PointInTimeRecoverySpecification"] == {"PointInTimeRecoveryEnabled": True}
    assert properties("Table")["TimeToLiveSpecification"] == {"AttributeName": "expires_at", "Enabled": True}
    for function in FUNCTIONS:
        assert "RetentionInDays" in properties(properties(function)["LoggingConfig"]["LogGroup"].removeprefix("Ref "))


def test_the_last_receipt_comes_while_discords_token_lives():
    queue = properties("Queue")
    assert queue["RedrivePolicy"]["maxReceiveCount"] == MAX_RECEIPTS
    assert properties("WorkerFunction")["Timeout"] < queue["VisibilityTimeout"]
    assert TOO_OLD_SECONDS + queue["VisibilityTimeout"] < 15 * 60


@pytest.mark.parametrize(
    ("machine", "pauses", "waits"), [("Pacing", [2.9], [2]), ("PacingOfThree", [0.4, 2.9], [1, 2])]
)
def test_a_state_machine_waits_whole_seconds_and_queues_each_part_in_turn(machine, pauses, waits):
    given = execution_input("42", "channel-7", pauses)
    definition = json.loads((ROOT / properties(machine)["DefinitionUri"]).read_text())

    def read(path):
        return reduce(getitem, path.split(".")[1:], given)

    name, done = definition["StartAt"], []
    while name:
        state = definition["States"][name]
        if state["Type"] == "Wait":
            done.append(read(state["SecondsPath"]))
        else:
            sent = {key: read(path) for key, path in state["Parameters"].items() if key.endswith(".$")}
            job = Job.from_json(sent["MessageBody.$"])
            assert (sent["MessageGroupId.$"], sent["MessageDeduplicationId.$"]) == (job.lane, job.id)
            done.append(job)
        name = state.get("Next")

    assert done[::2] == waits
    assert done[1::2] == [Job.send_part("42", "channel-7", part) for part in range(2, len(pauses) + 2)]
