"""In a forked process, each use of the parent's objects works or fails, and harms nothing."""

import pytest
from running import in_python

pytestmark = pytest.mark.usefixtures("isolated")

PRELUDE = """
import bergy, gc, os, pyarrow as pa, signal, sys, threading, warnings
warnings.simplefilter("ignore")
db = bergy.connect()
table = db.create_table("t", {"id": [1]})

def forked():
    sys.stdout.flush()
    if os.fork() != 0:
        assert os.wait()[1] == 0
        return False
    signal.alarm(60)
    return True
"""


def test_the_parents_objects_are_refused():
    script = """
result = db.sql("SELECT * FROM range(3000000)")
begun, fresh, stream = result.batches(), result.batches(), pa.RecordBatchReader.from_stream(result)
counts = [len(next(begun)), len(stream.read_next_batch())]
uses = [
    "db.sql('SELECT 1')", "db.table('t')", "db.register('v', {'a': [1]})", "table.scan()",
    "table.append({'id': [2]})", "table.check()", "list(begun)", "list(fresh)", "result.rows()",
    "result.to_arrow()", "repr(result)", "pa.table(result)", "stream.read_all()",
]
if forked():
    for use in uses:
        try:
            print(use, eval(use))
        except (bergy.InvalidError, pa.ArrowInvalid) as error:
            assert "does not survive a fork" in str(error), use
    db.interrupt()
    del begun, fresh, stream, result
    gc.collect()
    sys.exit()
print(counts[0] + sum(map(len, begun)), counts[1] + len(stream.read_all()))
"""
    assert in_python(PRELUDE + script) == "3000000 3000000\n"


@pytest.mark.parametrize("child", ["sys.exit()", "db.close()", "db = bergy.connect()"])
def test_the_parents_transaction_is_left_alone(child):
    script = f"""
with db.transaction():
    table.append({{"id": [2]}})
    if forked():
        {child}
        sys.exit()
print(sorted(table.scan().rows()))
"""
    assert in_python(PRELUDE + script) == "[(1,), (2,)]\n"


def test_a_child_works_by_itself_whatever_other_threads_were_doing():
    script = """
db.sql("CREATE TABLE theirs (id INT)")
done = threading.Event()
def work():
    while not done.is_set():
        db.sql("CREATE NAMESPACE n; DROP NAMESPACE n")
thread = threading.Thread(target=work)
thread.start()
for number in range(4):
    if forked():
        db.close()
        bergy.connect().table("theirs").append({"id": [number]})
        os._exit(0)
done.set()
thread.join()
print(db.sql("SELECT sum(id) FROM theirs").rows())
"""
    assert in_python(PRELUDE + script) == "[(6,)]\n"
