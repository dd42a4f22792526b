"""`dinah campus`"""

import json

import boto3
import pytest
from typer.testing import CliRunner

from dinah.cli.main import app
from dinah.core.errors import SettingsError
from tests.fakes.discord import OWNER, STRANGER
from tests.fakes.sigaa import PASSWORD, SAMPLES, USERNAME, sample

LOGIN = f"{USERNAME}\r\n{PASSWORD}\r\n"


@pytest.fixture
def campus(sigaa):
    def run(*arguments, stdin=None):
        command = ["campus", *map(str, arguments)]
        return CliRunner().invoke(app, command, input=stdin, env=sigaa.settings, catch_exceptions=False)

    return run


def test_read_gives_the_documented_fields(campus):
    expected = json.loads((SAMPLES / "portal_expected.json").read_bytes())
    activities = [{name: each[name] for name in ("due", "course", "title", "done")} for each in expected["activities"]]
    result = campus("read", SAMPLES / "portal.html", "--json")
    assert (result.exit_code, json.loads(result.stdout)) == (
        0,
        {"courses": expected["courses"], "activities": activities},
    )
    assert "Monday/Wednesday, morning slots 1, 2" in campus("read", SAMPLES / "portal.html").stdout


def test_read_takes_the_other_pages_when_told(campus):
    menu = json.loads(campus("read", SAMPLES / "menu.html", "--page", "menu", "--json").stdout)
    assert menu == {"days": json.loads((SAMPLES / "menu_expected.json").read_bytes())}
    assert "06/08/2026, lunch: missed" in campus("read", SAMPLES / "booking/history.html", "--page", "bookings").stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (sample("login"), "I couldn't read the portal in page.html: it is a login"),
        (sample("menu"), "--page"),
        (b"", "I couldn't read the portal"),
        (bytes(range(256)), "I couldn't read the portal"),
        (sample("portal").replace(b"25/09/2026", b"?"), "reading the assignments failed"),
        (None, "No such file"),
    ],
    ids=range(6),
)
def test_read_fails_loudly(campus, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "page.html").write_bytes(content)
    result = campus("read", "page.html", "--json")
    assert (result.exit_code, cause in json.loads(result.stdout)["error"], cause in result.stderr) == (1, True, True)


def test_logins_are_stored_for_the_operator_alone_checked_and_removed(campus, sigaa, tmp_path):
    assert PASSWORD not in campus("login", "--user", OWNER, stdin=LOGIN).output
    assert (tmp_path / f"home/campus/{OWNER}.sigaa.json").stat().st_mode & 0o777 == 0o600

    checked = campus("check", "--save", "pages")
    assert (checked.exit_code, checked.stdout.count("✓"), "DINAH_BOOKING_URLS" in checked.stdout) == (0, 10, True)
    assert campus("read", "pages/sigaa-1.html").exit_code == 0

    campus("login", "--user", STRANGER, stdin="bia\nwrong\n")
    assert campus("logins").stdout == f"{OWNER}  sigaa\n{STRANGER}  sigaa\n"
    with pytest.raises(SettingsError, match="Choose one with --user"):
        campus("check")
    first, second = (campus("check", "--user", STRANGER) for _ in range(2))
    assert (first.exit_code, second.exit_code, "✗ sending the password" in first.stdout) == (1, 1, True)
    assert sigaa.passwords_tried == [PASSWORD, "wrong"]

    campus("logout", "--user", OWNER)
    assert campus("logins").stdout == f"{STRANGER}  sigaa\n"


@pytest.mark.parametrize(("user", "stdin"), [("../x", LOGIN), (OWNER, "name\n"), (OWNER, f"a\n{'x' * 201}")])
def test_a_bad_login_is_refused_and_nothing_is_stored(campus, user, stdin):
    with pytest.raises(SettingsError):
        campus("login", "--user", user, stdin=stdin)
    assert "Nobody" in campus("logins").stdout


def test_on_aws_logins_are_secrets_below_the_settings(campus, aws, make_alisa, monkeypatch):
    monkeypatch.setenv("DINAH_SECRETS_PATH", "/dinah/campus-test")  # as --stack finds it
    for stdin in ("old\nold\n", LOGIN):
        campus("login", "--user", STRANGER, stdin=stdin)
    ssm = boto3.client("ssm")
    (stored,) = ssm.get_parameters_by_path(Path=f"/dinah/campus-test/campus/{STRANGER}")["Parameters"]
    history = ssm.get_parameter_history(Name=stored["Name"])["Parameters"]
    assert [each["Type"] for each in history] == ["SecureString"]
    assert ssm.get_parameters_by_path(Path="/dinah/campus-test")["Parameters"] == []
    assert campus("logins").stdout == f"{STRANGER}  sigaa\n"

    alisa = make_alisa(DINAH_SECRETS_PATH="/dinah/campus-test")
    assert "ÁLGEBRA" in alisa.run("campus courses", by=STRANGER).texts[0]
    assert "no SIGAA login" in alisa.run("campus courses", by=OWNER).texts[0]
    campus("logout", "--user", STRANGER)
    assert "no SIGAA login" in alisa.run("campus courses", by=STRANGER).texts[0]
