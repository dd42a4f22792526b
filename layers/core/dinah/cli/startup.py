"""What every command does first."""

import sys

from dinah.cli.stack_option import chosen_stack
from dinah.core.errors import SettingsError
from dinah.core.settings import Settings, likely_mistakes, local_values, names_in
from dinah.runtime import features
from dinah.runtime.local import LocalEngine


def read_settings() -> Settings:
    """This machine's, or with --stack the stack's."""
    values = local_values()
    if (stack := chosen_stack.get()) is not None:
        from dinah.operating.deployment import Deployment  # boto3 is slow to import

        return Deployment(stack, values).settings()
    for warning in likely_mistakes(values, names_in(Settings, *features.setting_sections())):
        sys.stderr.write(f"dinah: warning: {warning}\n")
    return features.checked(Settings.parse(values))


def store_addresses(*typed: str) -> list[str]:
    """The word DINAH_STORE stands for the settings' own store, whose address may be a secret."""
    if "DINAH_STORE" not in typed:
        if chosen_stack.get() is not None:
            raise SettingsError("With --stack, write the word DINAH_STORE in place of the stack's own address.")
        return list(typed)
    settings = read_settings()
    own = settings.store.get_secret_value() if settings.store else f"sqlite:///{settings.home.absolute() / 'dinah.db'}"
    return [own if each == "DINAH_STORE" else each for each in typed]


def start() -> LocalEngine:
    return LocalEngine(read_settings())


def started(engine: LocalEngine) -> LocalEngine:
    """For a chat."""
    for warning in engine.start_features():
        sys.stderr.write(f"dinah: warning: {warning}\n")
    return engine
