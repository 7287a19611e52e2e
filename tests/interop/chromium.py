"""Headless Chromium, driven through its DevTools protocol on a pair of pipes."""

import itertools
import json
import os
import select
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(sys.prefix).parent.parent / "chromium" / "run"
PATIENCE = 120  # seconds, so that a hang fails a test
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]

NO_BUSES = {f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SESSION", "SYSTEM")}


class Chromium:
    """One tab. It remembers what its page asked for, and what went wrong in it."""

    def __init__(self, profile):
        assert PROGRAM.exists(), "run scripts/setup-chromium.sh"
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it does not start as root otherwise
        # It reads descriptor 3 and writes 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", PROGRAM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=os.environ | NO_BUSES,
        )
        self.numbers = itertools.count(1)
        self.unread = b""
        self.events = []
        self.session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize()

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        request = {"id": next(self.numbers), "method": method, "params": parameters}
        self.process.stdin.write(json.dumps(request | self.session).encode() + b"\0")
        while (reply := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def requests(self):
        return [each["request"]["url"] for each in self.seen("Network.requestWillBeSent")]

    def problems(self):
        """Exceptions, and what the browser logged, such as a load that it blocked."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def resize(self, width=1280, height=1800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        self.wait_for(f"location.href === {json.dumps(path.as_uri())} && document.body")

    def evaluate(self, expression):
        options = {"awaitPromise": True, "returnByValue": True}
        reply = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, condition):
        self.evaluate(f"""new Promise((done, fail) => {{
            setTimeout(() => fail(new Error("it never happened")), {PATIENCE * 500});
            const poll = () => ({condition}) ? done() : setTimeout(poll, 10);
            poll();
        }})""")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map((node) => node.textContent)")

    def point(self, selector, across=0.5, down=0.5):
        """A place within the first element that matches, which is brought into view."""
        return self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{block: "nearest"}});
            const box = node.getBoundingClientRect();
            ({{x: box.left + {across} * box.width, y: box.top + {down} * box.height}})
        }}""")

    def hover(self, point):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)

    def drag(self, start, end):
        for kind, point in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def click(self, selector, **where):
        point = self.point(selector, **where)
        self.drag(point, point)

    def type(self, selector, text):
        """Replaces what the field holds."""
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)
