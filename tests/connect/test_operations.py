"""Calls that are lost, repeated or interrupted, and sessions side by side."""

import re
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as sf
from pyspark.sql.connect import proto
from running import PATIENCE

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE hash(id) = 7"


class Wire:
    """The protocol itself, with none of the client's retries."""

    def __init__(self, spark):
        self.stub = spark.client._stub
        self.ids = {"session_id": spark.session_id, "operation_id": str(uuid.uuid4())}

    def execute(self, sql, is_query=True, reattachable=True):
        request = proto.ExecutePlanRequest(**self.ids)
        request.request_options.add().reattach_options.reattachable = reattachable
        plan = request.plan
        (plan.root if is_query else plan.command.sql_command.input).sql.query = sql
        return self.stub.ExecutePlan(request)

    def reattach(self, last=None):
        request = proto.ReattachExecuteRequest(**self.ids, last_response_id=last)
        return self.stub.ReattachExecute(request)

    def release(self, **what):
        self.stub.ReleaseExecute(proto.ReleaseExecuteRequest(**self.ids, **what))


def numbers(replies):
    batches = [r.arrow_batch.data for r in replies if r.HasField("arrow_batch")]
    return pa.concat_tables(pa.ipc.open_stream(data).read_all() for data in batches)["id"]


def failure(replies):
    with pytest.raises(grpc.RpcError) as caught:
        list(replies)
    return caught.value.details()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def test_a_lost_call_goes_on_from_the_last_reply_seen(spark):
    wire, seen = Wire(spark), []
    call = wire.execute("SELECT id FROM range(3000000)")
    while not seen or not seen[-1].HasField("result_complete"):
        seen.append(next(call))
        if len(seen) % 3 == 0 and not seen[-1].HasField("result_complete"):
            call.cancel()
            call = wire.reattach(seen[-1].response_id)
    assert len(seen) > 6
    assert numbers(seen).equals(pa.chunked_array([pa.arange(0, 3_000_000)]))


def test_replies_that_were_released_are_not_skipped_in_silence(spark):
    wire = Wire(spark)
    replies = list(wire.execute("SELECT id FROM range(1000000)"))
    wire.release(release_until={"response_id": replies[1].response_id})
    assert "POSITION_NOT_AVAILABLE" in failure(wire.reattach())
    assert list(wire.reattach(replies[1].response_id)) == replies[2:]


def test_a_request_that_comes_again_commits_once(spark):
    spark.sql("CREATE TABLE t (id BIGINT)")
    wire, insert = Wire(spark), "INSERT INTO t SELECT * FROM range(1000000)"
    assert "OPERATION_NOT_FOUND" in failure(wire.reattach())
    lost = wire.execute(insert, is_query=False)
    until(lambda: spark.table("t").count() > 0)
    lost.cancel()
    assert list(wire.execute(insert, is_query=False))[-1].HasField("result_complete")
    assert list(wire.reattach())[-1].HasField("result_complete")
    wire.release(release_all={})
    # The client would send it again after OPERATION_NOT_FOUND.
    assert "OPERATION_ABANDONED" in failure(wire.reattach())
    assert "OPERATION_ABANDONED" in failure(wire.execute(insert, is_query=False))
    assert spark.table("t.snapshots").count() == 1


def test_a_failure_can_be_read_again(spark):
    wire = Wire(spark)
    assert "DIVIDE_BY_ZERO" in failure(wire.execute("SELECT 1 / id FROM range(1)"))
    assert "DIVIDE_BY_ZERO" in failure(wire.reattach())


@pytest.mark.parametrize("leaving", ["drops the call", "ends the session"])
def test_a_client_that_leaves_commits_nothing_by_halves(spark, server, leaving):
    table = f"{spark.sql('SELECT current_schema()').first()[0]}.t"
    spark.sql("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('write.target-file-size-bytes' = 100000)")
    home = server.folder / "warehouse/local" / table.replace(".", "/")
    other = server.session()
    call = Wire(other).execute(
        f"INSERT INTO {table} SELECT * FROM range(1000000000000)",
        False,
        leaving != "drops the call",
    )
    until(lambda: list(home.glob("data/*.parquet")))
    call.cancel() if leaving == "drops the call" else other.stop()
    until(lambda: not list(home.glob("data/*.parquet")))
    assert spark.table("t.snapshots").count() == 0
    other.stop()


@pytest.mark.parametrize("action", ["collect", "show"])
def test_an_interrupt_stops_only_what_it_names(spark, action):
    def endless(tag):
        spark.addTag(tag)
        with pytest.raises(PySparkException) as caught:
            getattr(spark.sql(ENDLESS), action)()
        return caught.value.getCondition()

    with ThreadPoolExecutor() as threads:
        first, second = threads.submit(endless, "first"), threads.submit(endless, "second")
        until(lambda: not spark.interruptTag("first") and first.done())
        assert (first.result(), second.done()) == ("OPERATION_CANCELED", False)
        until(lambda: not spark.interruptAll() and second.done())
        assert second.result() == "OPERATION_CANCELED"
    assert spark.range(3).count() == 3


def test_a_result_that_is_half_read_holds_up_nothing_and_takes_little_memory(start_server):
    server = start_server("--conf", "threads=2")
    spark = server.session()
    call = Wire(spark).execute("SELECT id, repeat('x', 100) FROM range(1000000000000)")
    read = 0
    while read < 1_500_000_000:
        read += len(next(call).arrow_batch.data)
    assert spark.range(3).count() == 3
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 750_000
    spark.stop()


def test_a_session_that_has_ended_takes_no_more(server):
    spark = server.session()
    spark.range(1).count()
    spark.client.release_session()
    with pytest.raises(PySparkException, match="SESSION_CLOSED"):
        spark.range(1).count()
    spark.stop()


def test_sessions_share_tables_and_nothing_else(spark, server):
    table = f"{spark.sql('SELECT current_schema()').first()[0]}.t"
    spark.sql("CREATE TABLE t (id BIGINT) TBLPROPERTIES ('commit.retry.num-retries' = 100)")

    def work(number):
        own = server.session({"spark.job": number, "spark.sql.session.timeZone": f"+0{number}:00"})
        own.range(number, number + 1).createTempView("v")
        own.sql(f"DECLARE x = {number}")
        own.table("v").writeTo(table).append()
        seen = own.sql("SELECT id, x, hour(timestamp_seconds(0)) FROM v").first()
        seen = (*seen, int(own.conf.get("spark.job")))
        own.stop()
        return seen

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(8))) == [(n, n, n, n) for n in range(8)]
    assert sorted(row.id for row in spark.table("t").collect()) == list(range(8))
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.table("v").count()


def test_a_long_chain_of_steps_runs(spark):
    frame = spark.range(2)
    for _ in range(200):
        frame = frame.withColumn("id", sf.col("id") + 1).filter("id > 0")
    assert frame.collect() == [(200,), (201,)]


def field(number, body):
    size, head = len(body), bytearray([number << 3 | 2])
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + body


@pytest.mark.parametrize(("depth", "is_refused"), [(900, False), (1001, True), (20_000, True)])
def test_a_plan_that_is_too_deep_is_refused(spark, depth, is_refused):
    relation = proto.Relation(sql={"query": "SELECT 1"}).SerializeToString()
    for _ in range(depth):
        relation = field(8, field(1, relation) + b"\x10\x01")
    request = field(1, spark.session_id.encode()) + field(3, field(1, relation))
    call = spark.client._channel.unary_stream("/spark.connect.SparkConnectService/ExecutePlan")
    if is_refused:
        assert "more than 1000 steps" in failure(call(request))
    else:
        assert proto.ExecutePlanResponse.FromString(next(call(request))).arrow_batch.row_count == 1


def test_a_small_plan_that_doubles_at_each_step_is_refused(spark):
    wire = Wire(spark)
    request = proto.ExecutePlanRequest(**wire.ids)
    plan = request.plan.root.with_relations
    for number in range(60):
        relation = plan.references.add(common={"plan_id": number})
        inner = {"subquery_expression": {"plan_id": number - 1, "subquery_type": 1}}
        item = {"unresolved_function": {"function_name": "+", "arguments": [inner, inner]}}
        relation.project.expressions.add(**(item if number else {"literal": {"integer": 1}}))
    plan.root.CopyFrom(plan.references[-1])
    assert "more than 1000000 parts" in failure(wire.stub.ExecutePlan(request))


def test_a_request_that_is_too_large_is_refused(spark):
    assert "134217728" in failure(Wire(spark).execute(" " * (129 << 20)))
    assert spark.range(1).count() == 1


def test_an_artifact_stays_in_its_folder(spark):
    request = proto.AddArtifactsRequest(session_id=spark.session_id)
    request.batch.artifacts.add(name="pyfiles/../../outside.py")
    with pytest.raises(grpc.RpcError, match="cannot be called"):
        spark.client._stub.AddArtifacts(iter([request]))
