"""DynamoDB takes a write, and its answer never arrives."""

from contextlib import closing

import pytest
from botocore.exceptions import ReadTimeoutError

from dinah.core.errors import Conflict, StoreError
from dinah.core.store import Put, Record
from dinah.storage.factory import open_address


@pytest.fixture
def losing(new_store_address, clock):
    with closing(open_address(new_store_address("dynamodb"), clock)) as store:
        session = store._client._endpoint.http_session

        def send_and_time_out(request):
            del session.send
            session.send(request)
            raise ReadTimeoutError(endpoint_url=request.url)

        session.send = send_and_time_out
        yield store


@pytest.mark.slow
def test_a_counter_is_not_added_to_twice(losing):
    with pytest.raises(StoreError):
        losing.add("usage", {"tokens": 5})
    assert losing.counters("usage") == {"tokens": 5}


@pytest.mark.slow
def test_a_write_is_not_said_to_have_lost_a_race_with_itself(losing):
    with pytest.raises(StoreError) as raised:
        losing.write(Put(Record(partition="p", key="k", scope="deployment", author="deployment", data={})))
    assert not isinstance(raised.value, Conflict)
    assert losing.get("p", "k").version == 1
