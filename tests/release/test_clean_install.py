"""What `make install` gives is enough. The other tests start `dinah` from that environment too."""

import subprocess

import pytest

from tests.support.imports import unmet_imports
from tests.support.processes import PLAIN, ROOT

# Each module here is loaded only when a setting asks for it, and the error then names its extra.
EXTRAS = {
    "dinah.memory.indexes.chroma",
    "dinah.memory.indexes.faiss",
    "dinah.memory.indexes.pinecone",
    "dinah.features.campus.browser_function",
    "dinah.features.campus.browser_process",
    "dinah.features.campus.chromium",
}


def test_the_plain_environment_has_no_tool_of_the_dev_group():
    assert subprocess.run([PLAIN / "python", "-c", "import pytest"], capture_output=True).returncode == 1


@pytest.mark.slow
def test_every_import_of_every_module_is_a_declared_dependency():
    package = ROOT / "layers/core"
    paths = (path.relative_to(package).with_suffix("") for path in package.glob("dinah/**/*.py"))
    modules = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    assert len(modules) > 300
    assert unmet_imports([PLAIN / "python"], modules - EXTRAS, never_loaded=EXTRAS) == []


def test_the_credentials_of_aws_login_can_be_read():
    check = "from botocore.credentials import EC, LoginProvider; assert EC"
    subprocess.run([PLAIN / "python", "-c", check], check=True)
