from dinah.core.store import Record


def record(key="k", partition="p", **fields):
    return Record(**{"partition": partition, "key": key, "scope": "dm:ana", "author": "ana", "data": {}} | fields)


def keys(records):
    return [each.key for each in records]


def contents(store):
    records = sorted(store.scan(), key=lambda each: (each.partition, each.key))
    return records, {name: store.counters(name) for name in store.counter_names()}
