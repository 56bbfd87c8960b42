"""Drives a headless Chromium through its DevTools pipe, with the mouse and the keyboard as a user would."""
import base64
import fcntl
import json
import os
import subprocess

KEY_CODES = {"Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40, "Tab": 9, "Backspace": 8}
CONTROL, SHIFT = 2, 8


class Browser:
    def __init__(self, profile, width=1400, height=860):
        flags = ["--headless", "--remote-debugging-pipe", "--no-first-run", f"--user-data-dir={profile}"]
        flags += ["--no-proxy-server"]
        flags += ["--disable-" + name for name in ("gpu", "quic", "background-networking", "component-update", "sync")]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # It won't start as root otherwise.
        (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()

        def connect():  # Chromium reads descriptor 3 and writes to 4.
            for number, copy in enumerate([fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (its_input, its_output)], 3):
                os.dup2(copy, number)

        self.process = subprocess.Popen(["chromium", *flags, "about:blank"], preexec_fn=connect, close_fds=False,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.requests, self.replies, self.unread = open(requests, "wb"), open(replies, "rb"), b""
        self.last_id, self.session = 0, {}
        self.errors = []  # Uncaught exceptions, and whatever the Content-Security-Policy has blocked.

        page = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=page, flatten=True)
        self.call("Runtime.enable")
        self.call("Log.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.requests.close()
        self.replies.close()
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            part = self.replies.read1(1 << 20)
            if not part:
                raise EOFError("Chromium has ended")
            self.unread += part
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **arguments):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": arguments, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        self.requests.flush()
        while (message := self.receive()).get("id") != self.last_id:
            details = message.get("params", {})
            if "exceptionDetails" in details or details.get("entry", {}).get("source") == "security":
                self.errors.append(details)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in reply:
            raise AssertionError(f"{reply['result'].get('description')}, from {expression}")
        return reply["result"].get("value")

    def wait_for(self, condition):
        self.value(f"""(async () => {{
            for (const end = performance.now() + 60000; !({condition}); await new Promise(go => setTimeout(go, 2)))
                if (performance.now() > end) throw new Error('This never came true');
        }})()""")

    def settle(self):
        """Waits until the view shows what the address names. A link changes the address a moment after its click."""
        self.value("new Promise(go => setTimeout(go))")
        self.wait_for("document.querySelector('main')?.ariaBusy === 'false'")

    def open(self, url):
        self.call("Page.navigate", url=url)
        self.settle()

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(element => element.innerText)")

    def point(self, selector, text="", across=0.5, down=0.5):
        """Returns a point in the first element that has the text."""
        return self.value(f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find(element => element.textContent.includes({json.dumps(text)}));
            if (!element.matches('canvas')) element.scrollIntoView({{block: 'nearest'}});
            const box = element.getBoundingClientRect();
            ({{x: box.left + box.width * {across}, y: box.top + box.height * {down}}})
        }}""")

    def mouse(self, action, point, button="left", **more):
        self.call("Input.dispatchMouseEvent", type="mouse" + action, button=button, clickCount=1, **point, **more)

    def click(self, *where, **place):
        point = self.point(*where, **place)
        self.mouse("Pressed", point)
        self.mouse("Released", point)
        self.settle()

    def drag(self, selector, dx, dy):
        start = self.point(selector)
        end = {"x": start["x"] + dx, "y": start["y"] + dy}
        self.mouse("Moved", start, button="none")
        self.mouse("Pressed", start)
        self.mouse("Moved", end, buttons=1)
        self.mouse("Released", end)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = "" if modifiers & CONTROL else "\r" if key == "Enter" else key if len(key) == 1 else ""
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0), "modifiers": modifiers}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
            self.settle()

    def type(self, text):
        self.call("Input.insertText", text=text)

    def use_scheme(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def save_screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
