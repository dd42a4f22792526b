"""A copy of the package, to which a test adds a feature or from which it takes one, as a developer would."""

import shutil

from tests.support.processes import ROOT

SAMPLE_FEATURES = ROOT / "tests/samples/features"


class PackageCopy:
    def __init__(self, folder):
        self.features = folder / "layers/core/dinah/features"
        shutil.copytree(ROOT / "layers/core/dinah", self.features.parent)
        (folder / "prompts").symlink_to(ROOT / "prompts")
        self.environment = {"PYTHONPATH": str(folder / "layers/core")}

    def list_feature(self, name):
        self._edit_the_list("\n]\n", f'\n    "{name}",\n]\n')

    def remove_feature(self, name):
        shutil.rmtree(self.features / name)
        self._edit_the_list(f'    "{name}",\n', "")

    def _edit_the_list(self, old, new):
        path = self.features / "__init__.py"
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))
