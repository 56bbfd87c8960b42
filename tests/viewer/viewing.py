"""Makes captures and serves them, with the programs of the build that the variable BUILD names."""
import os
import signal
import subprocess
import tempfile

build = os.path.abspath(os.environ["BUILD"])
rhw = f"{build}/rhw"
scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def capture(name, program, *arguments):
    path = f"{scratch.name}/{name}"
    subprocess.run([rhw, "run", "--capture", path, "--", f"{build}/{program}", *arguments], check=True,
                   cwd=scratch.name, capture_output=True)
    return path


class Viewer:
    def __init__(self, *arguments, environment=None):
        self.process = subprocess.Popen([rhw, "view", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                        text=True, env=environment)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        _, errors = self.process.communicate()
        assert self.process.returncode == 0, errors
