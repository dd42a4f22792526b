"""Runs every import that some modules can reach, those inside functions too, on another interpreter."""

import json
import subprocess
from functools import cache

import grimp

from dinah.runtime import features

_TRY_EACH = """
import importlib, json, sys
failed = []
for name, importer in json.load(sys.stdin):
    try:
        importlib.import_module(name)
    except ImportError as error:
        failed.append(f"{importer}: {error}")
print(json.dumps(failed))
"""


@cache
def _graph():
    return grimp.build_graph(
        "dinah", include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )


def feature_modules(*called):
    """The wiring loads these by name, so no import statement leads to them."""
    return {module.__name__ for each in called for module in features.modules(each).values()}


def unmet_imports(python, modules, *, never_loaded=(), environment=None):
    reached, waiting = {name: name for name in modules}, list(modules)
    for importer in waiting:  # it grows along the way
        for name in _graph().find_modules_directly_imported_by(importer):
            if name not in reached and not name.startswith(tuple(never_loaded)):
                reached[name] = importer
                waiting.append(name)
    given = json.dumps(sorted(reached.items()))
    done = subprocess.run([*python, "-c", _TRY_EACH], input=given, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
