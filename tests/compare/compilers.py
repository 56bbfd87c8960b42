"""Jobs, and the compilers that do them: each is a process of server.c."""
import hashlib
import os
import select
import shlex
import sqlite3
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

# fxc's options, and the D3DCOMPILE_* flag of each.
FLAGS = {"Zi": 1, "Od": 1 << 2, "Zpr": 1 << 3, "Zpc": 1 << 4, "Gpp": 1 << 5, "Gfa": 1 << 9, "Gfp": 1 << 10,
         "Ges": 1 << 11, "Gec": 1 << 12, "Gis": 1 << 13, "O0": 1 << 14, "O3": 1 << 15, "WX": 1 << 18}
PATIENCE = 30  # The seconds after which a compiler is taken to hang.


class Job(NamedTuple):
    name: str
    source: bytes
    profile: str  # If this is empty, the job is only to preprocess.
    entry: str = "main"
    path: str = "shader.hlsl"
    flags: int = 0
    macros: tuple = ()  # Names and values, alternating.

    def request(self):
        kind = "compile" if self.profile else "preprocess"
        entry = "" if self.profile.startswith("fx") else self.entry
        return kind, self.source, self.path, entry, self.profile, str(self.flags), *self.macros


def parse_job(line, folder):
    """Reads a line of fxc's options, such as `/Tps_5_0 /Eshade /DFOG=1 /Zpr sky.hlsl`. The file comes last."""
    *options, file = shlex.split(line)
    path = (folder / file).resolve()
    job = Job(line, path.read_bytes(), "", path=str(path))
    for option in (option[1:] for option in options):
        if option in FLAGS:
            job = job._replace(flags=job.flags | FLAGS[option])
        elif option[0] == "D":
            name, equals, value = option[1:].partition("=")
            job = job._replace(macros=(*job.macros, name, value if equals else "1"))
        elif option[0] in "TE":
            job = job._replace(**{"profile" if option[0] == "T" else "entry": option[1:]})
        else:
            raise ValueError(f"unknown option in: {line}")
    return job


class Compiler:
    """Starts its process when first asked, and again after a crash or a hang."""

    def __init__(self, command):
        self.command, self.process = command, None

    def read(self, size):
        data = b""
        while len(data) < size:
            ready = select.select([self.process.stdout], [], [], PATIENCE)[0]
            more = os.read(self.process.stdout.fileno(), size - len(data)) if ready else b""
            if not more:
                raise EOFError("crashed" if ready else "hung")
            data += more
        return data

    def read_number(self):
        return struct.unpack("<I", self.read(4))[0]

    def exchange(self, message):
        if not self.process:
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                            env=dict(os.environ, WINEDEBUG="-all", WINEDLLOVERRIDES="winedbg.exe=d"))
        try:
            self.process.stdin.write(message)
            self.process.stdin.flush()
            return tuple(self.read(self.read_number()) for _ in range(self.read_number()))
        except (EOFError, BrokenPipeError) as ending:
            self.process.kill()
            status, self.process = self.process.wait(), None
            if status == 2:
                raise SystemExit(f"could not start {shlex.join(map(str, self.command))}") from None
            return b"", f"error: the compiler {ending}".encode()

    def ask(self, *fields):
        """Returns the result, which is empty after a failure, and the messages."""
        fields = [field if isinstance(field, bytes) else field.encode() for field in fields]
        message = struct.pack("<I", len(fields)) + b"".join(struct.pack("<I", len(field)) + field for field in fields)
        result, messages = self.exchange(message)
        return result, messages.rstrip(b"\0").decode(errors="replace")

    def listing(self, code):
        return self.ask("list", code)[0].rstrip(b"\0").decode(errors="replace")


class Peer(Compiler):
    """A compiler's DLL under Wine. Its answers are kept in a database, which does not notice a changed #include."""

    def __init__(self, server, dll, cache):
        super().__init__(["wine", server, "Z:" + str(dll.resolve()).replace("/", "\\")])
        self.identity = hashlib.sha256(Path(dll).read_bytes()).digest()
        self.cache = sqlite3.connect(cache, timeout=PATIENCE, isolation_level=None)
        self.cache.executescript("pragma journal_mode = wal; pragma synchronous = off;"
                                 "create table if not exists answers (key primary key, result, messages)")

    def exchange(self, message):
        key = hashlib.sha256(self.identity + message).digest()
        answer = self.cache.execute("select result, messages from answers where key = ?", [key]).fetchone()
        if not answer:
            answer = super().exchange(message)
            if not answer[1].endswith(b"hung"):  # A busy machine may be to blame.
                self.cache.execute("insert or replace into answers values (?, ?, ?)", [key, *answer])
        return answer
