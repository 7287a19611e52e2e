"""A Spark Connect server, and sessions of the real client."""

import gc

import pytest
from spark_server import SparkServer


@pytest.fixture(autouse=True)
def uncollected():
    """The client can deadlock if an earlier session is collected during a call."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with SparkServer(tmp_path_factory.mktemp("spark")) as started:
        yield started


@pytest.fixture
def start_server(tmp_path):
    """Starts servers of the test's own, with more of the command's arguments."""
    started = []

    def start(*arguments, **variables):
        started.append(SparkServer(tmp_path, *arguments, **variables))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def spark(server, request):
    """A new session, in a namespace of its own."""
    session = server.session()
    # Some calls go to the active session, which may be one whose server a test has stopped.
    type(session)._default_session = type(session)._active_session.session = session
    space = f"test_{abs(hash(request.node.nodeid))}"
    session.sql(f"CREATE NAMESPACE {space}")
    session.sql(f"USE {space}")
    yield session
    session.stop()
