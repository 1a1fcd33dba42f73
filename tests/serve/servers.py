"""Gates for tests, on free loopback ports: as a process, or on a thread of this one."""

import json
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

AUTHORITY = [sys.executable, "-c", "from authority.cli import main; main()"]


class ServerProcess:
    """`with ServerProcess(folder, "--rate", 10) as server:` serves at `server.url`."""

    def __init__(self, *arguments, port=0, **popen):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*AUTHORITY, "serve", *map(str, arguments), "--port", str(port)],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                **popen,
            )
        first = self.process.stdout.readline()
        assert first.startswith("serving"), f"the server did not start: {self.log()}"
        self.url = first.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def log(self):
        return self._log.read_text()

    def events(self):
        return [json.loads(line) for line in self.log().splitlines()]

    def stop(self):
        """Ask it to stop, and give its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.process.stdout.close()
        self._folder.cleanup()


@contextmanager
def server_thread(*places, port=0, rate=10**6, max_open=256, **options):
    """Quicker to start than a process, and it takes a `clock`. Gives the URL."""
    from authority.serve.server import Server

    places = [str(place) for place in places]
    server = Server(places, host="127.0.0.1", port=port, rate=rate, max_open=max_open, **options)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server.url
    finally:
        server.stop()
        thread.join()


@contextmanager
def announced(*arguments):
    """Runs a command that serves on a free port, and gives what it prints. It must stop cleanly."""
    command = [*AUTHORITY, *map(str, arguments), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield json.loads(process.stdout.readline())
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
