"""Real Chromium, driven through its debugging pipe."""

import base64
import contextlib
import itertools
import json
import os
import subprocess

QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextlib.contextmanager
def chromium(profile):
    flags = ["--headless", "--no-first-run", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
    flags += [f"--disable-{name}" for name in QUIET] + ["--no-sandbox"] * (os.geteuid() == 0)
    argv = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Tab(process)  # Chromium ends when its pipe is closed.


class Tab:
    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, itertools.count(), b"", {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        id = next(self._ids)
        self._process.stdin.write(json.dumps({"id": id, "method": method, "params": params, **self._session}).encode())
        self._process.stdin.write(b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != id:
            pass
        return message["result"]

    def open(self, path, width=1000, height=800, scheme="light"):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

    def _receive(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read1()
            assert data, "Chromium ended"
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(line)
        if "method" in message:
            self.events.append(message)
        return message
