"""The command line of `rhw view`, and what its server refuses."""
import http.client
import json
import os
import subprocess
import unittest
import urllib.parse

from viewing import Viewer, capture, rhw, scratch


class Server(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.capture = capture("bugs.rhw", "examples/bugs", "bugs.png")
        cls.viewer = Viewer("--no-browser", cls.capture)
        cls.addClassCleanup(cls.viewer.stop)
        address = urllib.parse.urlsplit(cls.viewer.url)
        cls.port, cls.root = address.port, address.path

    def request(self, path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        self.addCleanup(connection.close)
        connection.request(method, path if path.startswith("/") else self.root + path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response

    def test_every_response_has_the_strict_headers(self):
        for path, status, media_type in [("", 200, "text/html"), ("main.js", 200, "text/javascript"),
                                         ("api/capture", 200, "application/json"), ("api/nothing", 400, "text/plain"),
                                         ("api/state?event=9999", 400, "text/plain"), ("nothing", 404, "text/plain"),
                                         ("../main.js", 404, "text/plain"), ("/", 403, "text/plain")]:
            with self.subTest(path):
                response = self.request(path)
                self.assertEqual((response.status, response.headers.get_content_type()), (status, media_type))
                self.assertIn("default-src 'none'", response.headers["Content-Security-Policy"])
                names = "Referrer-Policy", "X-Content-Type-Options", "Cache-Control"
                self.assertEqual([response.headers[name] for name in names], ["no-referrer", "nosniff", "no-store"])

    def test_only_the_whole_token_is_accepted(self):
        self.assertRegex(self.viewer.url, r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}/$")
        token = self.root.strip("/")
        for wrong in ["", token[:-1], token + "0", "g" + token[1:], token[:-1] + "g"]:
            self.assertEqual(self.request(f"/{wrong}/api/capture").status, 403, wrong)

    def test_a_foreign_host_or_origin_is_refused(self):
        own = f"127.0.0.1:{self.port}"
        for headers, status in [({"Host": "localhost:1"}, 200), ({"Origin": f"http://{own}"}, 200),
                                ({"Host": "rhw.invalid"}, 403), ({"Host": "localhost.invalid"}, 403),
                                ({"Host": f"{own}.invalid"}, 403), ({"Origin": "null"}, 403),
                                ({"Origin": "http://127.0.0.1:1"}, 403)]:
            self.assertEqual(self.request("api/capture", **headers).status, status, headers)

    def test_it_listens_on_loopback_alone(self):
        with open("/proc/net/tcp") as table:
            rows = [line.split() for line in table]
        listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{self.port:04X}")]
        self.assertEqual(listening, [f"0100007F:{self.port:04X}"])

    def test_changes_need_a_post_of_limited_size(self):
        source = json.loads(self.request("api/shader?shader=0").body)["source"].encode()
        padded = source.ljust(4 << 20)
        for path, method, body, headers, status in [
                ("api/edit", "GET", None, {}, 405), ("api/revert", "GET", None, {}, 405),
                ("api/capture", "POST", b"", {}, 405),
                ("api/edit", "POST", None, {"Content-Length": len(padded) + 1}, 413),
                ("api/edit", "POST", None, {"Transfer-Encoding": "chunked"}, 411),
                ("api/edit", "POST", source + b"\0", {}, 400),
                ("api/edit", "POST", padded, {}, 200), ("api/revert", "POST", b"", {}, 200)]:
            self.assertEqual(self.request(path, method, body, **headers).status, status, (path, method, headers))

    def test_bad_command_lines_get_a_reason(self):
        for arguments, status, reason in [([], 2, "name one capture"), (["a", "b"], 2, "name one capture"),
                                          (["--port=65536", "a"], 2, "1 to 65535"),
                                          (["a", "--port"], 2, "must follow --port"),
                                          (["--prot", "a"], 2, "no option --prot"), (["missing.rhw"], 1, "missing.rhw"),
                                          (["--port", str(self.port), self.capture], 1, "in use")]:
            result = subprocess.run([rhw, "view", "--no-browser", *arguments], capture_output=True, text=True,
                                    timeout=60)
            self.assertEqual((result.returncode, result.stdout), (status, ""), arguments)
            self.assertIn(reason, result.stderr)

    def test_an_unusable_library_gets_advice(self):
        with open(f"{scratch.name}/libmicrohttpd.so.12", "w"):
            result = subprocess.run([rhw, "view", self.capture], capture_output=True, text=True, timeout=60,
                                    env={**os.environ, "LD_LIBRARY_PATH": scratch.name})
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("install libmicrohttpd", result.stderr)

    def test_the_browser_gets_a_fresh_address(self):
        opener, opened = f"{scratch.name}/xdg-open", f"{scratch.name}/opened"
        os.mkfifo(opened)
        with open(opener, "w") as script:
            script.write(f'#!/bin/sh\nprintf %s "$*" >"{opened}"\n')
        os.chmod(opener, 0o755)
        viewer = Viewer(self.capture, environment={**os.environ, "PATH": scratch.name, "DISPLAY": "none"})
        self.addCleanup(viewer.stop)
        with open(opened) as address:
            self.assertEqual(address.read(), viewer.url)
        self.assertNotIn(self.root, viewer.url)


if __name__ == "__main__":
    unittest.main()
