"""Drives headless Chromium over the DevTools protocol, through a pipe and with no network."""

import base64
import json
import os
import subprocess
from pathlib import Path

# Chromium takes commands on descriptor 3 and answers on 4.
PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which root cannot have; the only pages are the tests' own
    "--disable-gpu",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    def __init__(self, program, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", PIPES, "sh", program, *FLAGS, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.terminate()
        self.process.communicate()

    def read(self):
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.read()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        """The parameters of each such event since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page, width=1280, height=800, scheme="light"):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )
        self.events.clear()
        loader = self.call("Page.navigate", url=Path(page).resolve().as_uri())["loaderId"]
        # By its loader, since the blank page before it may report its own load late.
        while not any(
            (event["name"], event["loaderId"]) == ("load", loader)
            for event in self.seen("Page.lifecycleEvent")
        ):
            self.read()
        assert not self.problems()

    def problems(self):
        """Script errors, refused content, dialogs, and requests for anything but the page."""
        requests = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [
            *self.seen("Runtime.exceptionThrown"),
            *self.seen("Page.javascriptDialogOpening"),
            *[event for event in self.seen("Log.entryAdded") if event["entry"]["level"] == "error"],
            *[url for url in requests if not url.startswith("data:")][1:],
        ]

    def js(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, value="node.textContent"):
        return self.js(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(node => {value})"
        )

    def press(self, *keys):
        for key in keys:
            code = KEY_CODES.get(key) or ord(key.upper())
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            for kind in ("keyDown", "keyUp"):
                self.call(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text,
                    windowsVirtualKeyCode=code,
                )

    def screenshot(self):
        """As PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
