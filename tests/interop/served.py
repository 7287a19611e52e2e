"""`bergy serve` on loopback."""

import contextlib
import os
import subprocess


@contextlib.contextmanager
def bergy_serving(warehouse, log, token):
    """Yields its URL. It must answer no request with a 500."""
    command = [os.environ["BERGY"], "serve", "--warehouse", warehouse, "--port", "0"]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, "--token", token], stdout=subprocess.PIPE, stderr=errors, text=True
        ) as server,
    ):
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), log.read_text()
            yield address
        finally:
            server.terminate()
    assert [line for line in log.read_text().splitlines() if " 500 " in line] == []
