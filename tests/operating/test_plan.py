import pytest

from dinah.core.errors import SettingsError
from dinah.operating.plan import StackPlan
from dinah.operating.preflight import read_for_aws
from dinah.operating.stack_settings import FIELDS, NOT_FOR_AWS, SECRETS, StackSettings
from dinah.operating.template import Template
from tests.support.processes import ROOT

POSTGRES = "postgresql://dinah:secret@db.example/dinah"
GROWN = """
Parameters:
  Days: { Type: String, Default: "", AllowedPattern: "[0-9]{0,2}", ConstraintDescription: must be under 100. }
  Cap: { Type: Number, Default: 5, MinValue: 2, MaxValue: 10 }
  Postgres: { Type: String, Default: "false", AllowedValues: ["false", "true"] }
  Pinecone: { Type: String, Default: "false", AllowedValues: ["false", "true"] }
Conditions:
  UsesPostgres: !Equals [!Ref Postgres, "true"]
  UsesPinecone: !Equals [!Ref Pinecone, "true"]
Resources:
  Worker:
    Properties:
      Environment:
        Variables:
          DINAH_RETENTION_DAYS: !Ref Days
          DINAH_STORE: !If [UsesPostgres, in-ssm, !Sub "dynamodb://${Table}"]
          DINAH_VECTOR_INDEX: !If [UsesPinecone, pinecone, store]
          DINAH_MATHS_FUNCTION: !Ref Maths
"""
USUAL = {"Days": "", "Cap": "5", "Postgres": "false", "Pinecone": "false"}


@pytest.fixture
def route(tmp_path):
    (tmp_path / "template.yaml").write_text(GROWN)

    def route(given, parameters=None, stored=None):
        plan = StackPlan(Template(tmp_path / "template.yaml"), parameters or {}, stored or {})
        for name, value in given.items():
            plan.give(plan.name_for(name), value)
        settings = StackSettings.parse(plan.values)
        return plan.parameters(settings), plan.for_ssm(settings)

    return route


@pytest.mark.parametrize(
    ("given", "parameters", "stored"),
    [
        ({"DINAH_RETENTION_DAYS": " 30"}, {"Days": "30"}, {}),
        ({"days": "30", "cap": "7"}, {"Days": "30", "Cap": "7"}, {}),
        ({"DINAH_STORE": POSTGRES}, {"Postgres": "true"}, {"DINAH_STORE": POSTGRES}),
        ({"DINAH_VECTOR_INDEX": "Pinecone"}, {"Pinecone": "true"}, {}),
        ({"Pinecone": "true"}, {"Pinecone": "true"}, {}),
        ({"DINAH_VECTOR_INDEX": "pgvector"}, {}, {"DINAH_VECTOR_INDEX": "pgvector"}),
        ({"DINAH_TIMEZONE": "Europe/Warsaw"}, {}, {"DINAH_TIMEZONE": "Europe/Warsaw"}),
    ],
)
def test_a_setting_goes_to_its_parameter_or_else_to_ssm_and_stays(route, given, parameters, stored):
    first = route(given)
    assert first == (USUAL | parameters, stored)
    assert route({}, *first) == first


def test_what_would_hide_a_parameter_is_taken_out_of_ssm_and_what_is_unknown_is_left(route):
    stored = {"DINAH_RETENTION_DAYS": "9", "DINAH_STORE": POSTGRES, "THEIR_NOTE": "x"}
    routed = route({"Postgres": "false"}, {"Days": "3", "Postgres": "true", "Retired": "1"}, stored)
    assert routed == (USUAL | {"Days": "9"}, {"DINAH_RETENTION_DAYS": "", "DINAH_STORE": ""})


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("DINAH_RETENTION_DAYS", "100", "DINAH_RETENTION_DAYS: must be under 100"),
        ("Cap", "11", "from 2 to 10"),
        ("Cap", "many", "from 2 to 10"),
        ("Pinecone", "maybe", "false, true"),
        ("DINAH_MATHS_FUNCTION", "mine", "sets it itself"),
    ],
)
@pytest.mark.needs("maths")
def test_what_cloudformation_would_refuse_is_refused_first(route, name, value, cause):
    with pytest.raises(SettingsError, match=cause):
        route({name: value})


def test_every_setting_for_aws_can_be_given_and_no_secret_becomes_a_parameter():
    template = Template(ROOT / "template.yaml")
    plan = StackPlan(template, {}, {})
    assert {"DISCORD_TOKEN", "DINAH_STORE", "PINECONE_API_KEY"} <= SECRETS
    assert not SECRETS & set(template.direct)
    assert all(plan.name_for(name) == name for name in set(FIELDS) - NOT_FOR_AWS - template.own)
    assert all(name.endswith(("_FUNCTION", "_PATH", "_STORE")) for name in template.own)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("OPENAI_BASE_URL", "http://localhost:11434/v1", "Lambda cannot reach"),
        ("OPENAI_BASE_URL", "http://ollama:11434/v1", "Lambda cannot reach"),
        ("OPENAI_BASE_URL", "http://host.docker.internal:11434/v1", "Lambda cannot reach"),
        ("OPENAI_BASE_URL", "http://Anas-MacBook.local:1234/v1", "Lambda cannot reach"),
        ("DINAH_SPEECH_BASE_URL", "http://192.168.1.4/v1", "Lambda cannot reach"),
        ("DINAH_STORE", "postgresql://me@127.0.0.1/dinah", "Lambda cannot reach"),
        ("DINAH_STORE", POSTGRES, "over TLS"),
        ("DINAH_STORE", f"{POSTGRES}?sslmode=verify-full&sslrootcert=ca.pem", "Lambda does not have"),
        ("DINAH_STORE", f"{POSTGRES}?sslmode=verify-full&sslrootcert=/etc/ssl/mine.pem", "Lambda does not have"),
        ("DINAH_STORE", f"{POSTGRES}?sslmode=require&sslkey=/keys/me.key", "Lambda does not have"),
        ("DINAH_STORE", f"{POSTGRES}?sslmode=verify-ca", "Use verify-full or require"),
        ("DINAH_STORE", "postgresql://me@db.example/dinah?sslmode=require", "no PGUSER, PGPASSWORD"),
        ("DINAH_STORE", "sqlite:///a.db", "its own table"),
        ("DINAH_STORE", "in-ssm", "Postgres needs its address"),
    ],
)
def test_what_works_only_on_a_laptop_is_refused_for_aws(tmp_path, name, value, cause):
    with pytest.raises(SettingsError, match=cause):
        read_for_aws({"DINAH_MODEL": "big", name: value}, tmp_path, "https://aws.example")
