"""The shell, and results on a terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
from contextlib import ExitStack
from pathlib import Path

import pytest
from running import BERGY, PATIENCE, files, rows, start

pytestmark = pytest.mark.usefixtures("isolated")

PROMPT = "local.default> "
UP, LEFT, CTRL_A, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x01", "\x03", "\x04"
COLOR = re.compile(r"\x1b\[\d+m")


class Shell:
    """The command on a terminal of its own."""

    def __init__(self, arguments, columns):
        self.keyboard, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.process = subprocess.Popen(["setsid", "--ctty", BERGY, "sql", *arguments], **streams)
        os.close(terminal)
        self.unread = b""

    def until(self, text):
        """What is shown up to the next `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.unread
            self.unread += os.read(self.keyboard, 65536).replace(b"\r", b"")
        shown, _, self.unread = self.unread.partition(text.encode())
        return shown.decode() + text

    def press(self, keys):
        # Until the editor takes the terminal over, the kernel would act on some keys itself.
        while termios.tcgetattr(self.keyboard)[3] & termios.ICANON:
            assert self.process.poll() is None
        os.write(self.keyboard, keys.encode())

    def enter(self, keys, prompt=PROMPT):
        self.press(keys + "\r")
        return self.until("\n" + prompt)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)


@pytest.fixture
def open_shell(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")
    for name in ("BERGY_HISTORY", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    with ExitStack() as stack:

        def open_one(*arguments, columns=200):
            shell = Shell(arguments, columns)
            stack.callback(shell.close)
            shell.until(PROMPT)
            return shell

        yield open_one


def test_statements_span_lines_and_are_timed(open_shell):
    shell = open_shell("--format", "csv")
    assert "error: syntax error" in shell.enter("SELEC 1;")
    assert "SHOW TABLES" in shell.enter("help")
    shell.enter("CREATE NAMESPACE db; USE db;", "local.db> ")
    shell.enter("SELECT 'a;", "........> ")
    assert re.search(r's\n"a;\nb"\nTime: \d+\.\d{3} s\n', shell.enter("b' s;", "local.db> "))
    shell.press(CTRL_D)
    assert shell.process.wait(PATIENCE) == 0


def test_editing(open_shell):
    shell = open_shell("--format", "csv")
    assert "\nn\né12\n" in shell.enter(f"ELECT 'é2' n;{LEFT * 5}1{CTRL_A}S")


def test_history_outlives_the_shell_and_has_no_secrets(open_shell):
    first = open_shell("--format", "csv")
    first.enter("SELECT 6 *", ".............> ")
    first.enter("7 AS n;")
    first.enter("CREATE TABLE t (a INT) TBLPROPERTIES ('s3.secret-access-key' = 'hunter2');")
    first.enter("ALTER TABLE t SET TBLPROPERTIES ('u' = 'https://h.invalid?Signature=hunter2');")
    first.enter("SET s3.secrt = hunter2;")
    first.press("exit\r")
    assert first.process.wait(PATIENCE) == 0
    assert "\nn\n42\n" in open_shell("--format", "csv").enter(UP)
    history = Path.home() / ".local/state/bergy/history"
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o077 == 0


def test_completion(open_shell):
    rows("CREATE TABLE shop.orders AS SELECT 7 AS total, 8 AS `tax rate`")
    rows("CREATE TABLE shop.order_lines (a INT)")
    shell = open_shell("--format", "csv")
    for keys, shown in [
        ("sel\t", "ect"),
        ("  FROM sh\t", "op."),
        ("\t", "order"),
        ("\t", "order_lines orders\n"),
        ("", PROMPT),
        ("s WHERE tot\t", "al"),
        (" = 7 AND tax\t", "rate`"),
        (" = 8 ORD\t", "ER"),
        (" BY greate\t", "st("),
    ]:
        shell.press(keys)
        shell.until(shown)
    assert "\ntotal,tax rate\n7,8\n" in shell.enter(f"1, 2);{CTRL_A}\x1bf *")


def test_ctrl_c_cancels_only_the_statement(open_shell):
    shell = open_shell("--format", "csv")
    shell.enter("CREATE TABLE t (a DOUBLE); CREATE TEMPORARY VIEW v AS SELECT 42 AS n;")
    before = files("warehouse")
    shell.press("INSERT INTO t SELECT rand() FROM range(1000000000000);\r")
    shell.until(" s\x1b[K")
    os.write(shell.keyboard, CTRL_C.encode())
    assert "error: interrupted" in shell.until(PROMPT)
    assert files("warehouse") == before

    shell.enter("SELECT 'unfinished", ".............> ")
    shell.press("more")
    shell.until("more")
    shell.press(CTRL_C)
    shell.until(PROMPT)
    assert "\nn\n42\n" in shell.enter("TABLE v;")


@pytest.mark.parametrize(
    ("settings", "keys"),
    [
        ("", "more" * 500 + CTRL_A + " " * 1000),
        ("", "more\x12mo"),
        ("bind -v", "more"),
        ("bind -v", "more\x1b0"),
    ],
    ids=["busy with a paste", "searching", "vi inserting", "vi moving"],
)
def test_ctrl_c_drops_the_line_whatever_the_editor_does(open_shell, settings, keys):
    (Path.home() / ".editrc").write_text(settings + "\n")
    shell = open_shell("--format", "csv")
    for _ in range(3):
        shell.press(keys)
        shell.until("more")
        shell.press(CTRL_C)
        shell.until("\n" + PROMPT)
        shell.press("SELECT 42 n;\r")
        assert "error" not in shell.until("\nn\n42\n")
        shell.until(PROMPT)


def test_a_long_query_shows_a_bar(open_shell):
    rows("CREATE TABLE t AS SELECT * FROM range(1000000)")
    shell = open_shell()
    shell.press("SELECT max(hash(a.id, b.id)) FROM t a, t b;\r")
    assert re.search(r"\[[#.]{30}\] \d+%", shell.until("%"))


def test_a_table_fits_the_terminal(open_shell):
    shell = open_shell(columns=40)
    shell.press("SELECT 1234567890123 n, repeat('漢', 50) s;\r")
    shown = shell.until("--format csv shows all")
    assert "| 1234567890123 | " + "漢" * 9 + "…  |\n" in shown
    assert "1 row, cut to fit" in shown
    shell.until(PROMPT)
    assert "3 of 9 columns" in shell.enter("SELECT " + ", ".join(["1234567890"] * 9) + ";")


def test_a_table_in_a_pipe_is_whole():
    with start("-c", "SELECT repeat('x', 500)") as process:
        assert "x" * 500 in process.stdout.read()


def test_colors_and_no_color(open_shell, monkeypatch):
    assert not COLOR.search(open_shell().enter("SELECT NULL;"))
    monkeypatch.delenv("NO_COLOR")
    shown = open_shell().enter(r"SELECT NULL, '\u001B[2J';")
    assert COLOR.search(shown)
    assert "\x1b[2J" not in shown


def test_a_shell_whose_output_is_a_pipe():
    keyboard, terminal = pty.openpty()
    with start("--format", "csv", stdin=terminal) as shell:
        os.write(keyboard, b"SELECT 1\n a;\n\x04")
        out, err = shell.communicate(timeout=PATIENCE)
    os.close(keyboard)
    os.close(terminal)
    assert (shell.returncode, out) == (0, "a\n1\n")
    assert PROMPT + ".............> " in err


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_a_closed_pipe_ends_it_quietly(form):
    with start("--format", form, "-c", "SELECT * FROM range(1000000000000)") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == -signal.SIGPIPE
