"""A headless Chromium, driven over the DevTools protocol on a pair of pipes."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

Message = dict[str, Any]

FLAGS = (
    "--headless",
    "--no-sandbox",  # The sandbox refuses to run as root, and in most containers.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)


class Chromium:
    def __enter__(self) -> Self:
        program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        if not program:
            raise FileNotFoundError("Install chromium, or name such a browser in CHROMIUM.")
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = [program, *FLAGS, f"--user-data-dir={self._profile.name}"]
        # The browser reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._unread = b""
        self._calls = 0
        self._session: Message = {}
        self.events: list[Message] = []

        tab = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=tab, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_: object) -> None:
        with self._profile, self._process:
            self._process.terminate()

    def call(self, method: str, **parameters: object) -> Message:
        assert self._process.stdin
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._calls:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return dict(reply["result"])

    def open(self, file: Path, width: int) -> None:
        """Load the file in a window that wide, and keep only the events of that load."""
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=800,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self.call("Page.navigate", url=file.resolve().as_uri())
        while not self.events_of("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"]["description"])
        return reply["result"].get("value")

    def events_of(self, method: str) -> list[Message]:
        return [event["params"] for event in self.events if event["method"] == method]

    def _receive(self) -> Message:
        assert self._process.stdout
        while b"\0" not in self._unread:
            piece = self._process.stdout.read(1 << 20)
            if not piece:
                raise RuntimeError("Chromium has stopped.")
            self._unread += piece
        text, _, self._unread = self._unread.partition(b"\0")
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message
