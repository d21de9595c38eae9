"""Drives headless Chromium through its DevTools protocol, over a pair of pipes."""
import fcntl
import json
import os
import select
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--remote-debugging-pipe"]
TIMEOUT_SECONDS = 120
KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9}


class Browser:
    def __init__(self, program, folder):
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def connect_pipes():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, replies)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        # Chromium's sandbox does not start for root.
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process = subprocess.Popen(
            [program, *flags, f"--user-data-dir={folder}", "about:blank"], close_fds=False,
            preexec_fn=connect_pipes, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.unread, self.events, self.last_id, self.session = b"", [], 0, {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.resize(1280, 800)

    def close(self):
        os.close(self.commands)
        self.process.wait(TIMEOUT_SECONDS)
        os.close(self.replies)

    def _receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], TIMEOUT_SECONDS)[0]
            data = os.read(self.replies, 1 << 20) if ready else b""
            if not data:
                raise RuntimeError("Chromium does not answer")
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **parameters):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (reply := self._receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def seen(self, *methods):
        """The parameters of such events since the page was opened."""
        return [event["params"] for event in self.events if event["method"] in methods]

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, colour_scheme):
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": colour_scheme}])

    def open(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def evaluate(self, script):
        reply = self.send("Runtime.evaluate", expression=script, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"])
        return reply["result"].get("value")

    def settle(self):
        """Waits for the next frame to be drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    @staticmethod
    def find(selector, text=""):
        """A script for the first such element whose text starts so."""
        return f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find(e => e.textContent.startsWith({json.dumps(text)}))"""

    def box(self, selector, text=""):
        return self.evaluate(f"{self.find(selector, text)}.getBoundingClientRect().toJSON()")

    def in_sight(self, selector):
        """The texts of such elements whose middle is on the screen, with nothing over it."""
        self.settle()
        return self.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
        .filter(e => {{
            const box = e.getBoundingClientRect();
            return e.contains(document.elementFromPoint(box.x + box.width / 2,
                                                        box.y + box.height / 2));
        }}).map(e => e.textContent)""")

    def back(self):
        self.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })")

    def click(self, selector, text=""):
        self.evaluate(f"{self.find(selector, text)}.scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector, text)
        for step in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=step, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" * (key == "Enter")
            for step in ("keyDown", "keyUp"):
                self.send("Input.dispatchKeyEvent", type=step, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
