import boto3

from dinah.features.campus.aws import SsmLogins
from dinah.features.campus.failures import Site
from dinah.features.campus.logins import Login


def test_a_new_login_takes_a_new_name_and_may_hold_braces(aws):
    logins, ssm = SsmLogins("/dinah/logins"), boto3.client("ssm")
    ssm.put_parameter(Name="/dinah/logins/campus/1/sigaa", Value=Login("me", "old").to_json(), Type="SecureString")
    assert logins.find("1", Site.SIGAA).password == "old"

    logins.save("1", Site.SIGAA, Login("me", "{{new}}"))

    (stored,) = ssm.get_parameters_by_path(Path="/dinah/logins/campus/1", WithDecryption=True)["Parameters"]
    assert (stored["Name"].endswith("/sigaa"), "{{" in stored["Value"]) == (False, False)
    assert (logins.find("1", Site.SIGAA).password, logins.listed()) == ("{{new}}", [("1", "sigaa")])
