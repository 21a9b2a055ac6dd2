"""As much of a WebDriver client as the report's tests need."""

import base64
import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1200,900",
]


class Browser:
    """A headless Chromium with a fresh profile."""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            command = ["chromedriver", "--port=0"]
            driver = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(driver.terminate)
            started = (
                re.search(r"successfully on port (\d+)", line) for line in driver.stdout or []
            )
            self.port = int(next(filter(None, started))[1])
            is_root = hasattr(os, "geteuid") and os.geteuid() == 0
            options = {
                "binary": shutil.which("chromium"),
                "args": FLAGS + ["--no-sandbox"] * is_root,
            }
            wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "WARNING"}}
            self.session = "/session"
            self.session += "/" + self.send("", capabilities={"alwaysMatch": wanted})["sessionId"]
            stack.callback(self.send, "", "DELETE")
            self.cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def send(self, path: str, method: str = "POST", /, **body: Any) -> Any:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request(
            method, self.session + path, json.dumps(body) if method == "POST" else None
        )
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        if response.status != 200:
            raise RuntimeError(value["message"])
        return value

    def open(self, page: Path) -> None:
        self.send("/url", url=page.as_uri())

    def run(self, script: str, *arguments: str) -> Any:
        return self.send("/execute/sync", script=script, args=arguments)

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)"
        return list(self.run(script, selector))

    def count(self, selector: str) -> int:
        return len(self.texts(selector))

    def click(self, selector: str) -> None:
        [element] = self.send("/element", using="css selector", value=selector).values()
        self.send(f"/element/{element}/click")

    def press(self, keys: str) -> None:
        strokes = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def prefer(self, scheme: str) -> None:
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.send("/goog/cdp/execute", cmd="Emulation.setEmulatedMedia", params=media)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.send("/screenshot", "GET")))

    def errors(self) -> list[str]:
        """What the console has warned of since the last call."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]
