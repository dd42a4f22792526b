from contextlib import suppress

from dinah.core.errors import StoreError


def undeclared(engine):
    return sorted((each.partition, each.key) for each in engine.store.scan() if not engine.kinds.kind_of(each))


def check_records(engine):
    """After every test with a bot or a chat, so that a new record can't go without a RecordKind."""
    with suppress(StoreError):  # the test has broken or closed its store
        assert undeclared(engine) == [], "Declare a RecordKind for these, and list it in the feature's `records`."
