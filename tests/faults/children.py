"""Child processes, forked so that they start with everything imported.

No SQLite connection may be open across a fork: close every account first.
"""

import os
import pickle
import resource
import traceback
from contextlib import suppress

NOBODY = 65534


class Child:
    """Runs `work(tell)`. What it tells, and at last what it returns, comes out of `messages`."""

    def __init__(self, work):
        reading, writing = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            os.close(reading)
            _run(work, writing)
        os.close(writing)
        self._pipe = os.fdopen(reading, "rb")

    def messages(self):
        with suppress(EOFError):
            while True:
                message = pickle.load(self._pipe)
                if isinstance(message, ChildProcessError):
                    self.wait()
                    raise message
                yield message

    def wait(self):
        self._pipe.close()
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def result(self):
        messages = list(self.messages())
        code = self.wait()
        assert code == 0, f"the child ended with {code}"
        return messages[-1]


def in_child(work):
    return Child(lambda tell: work()).result()


def drop_privileges():
    """Root ignores permissions."""
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)


def limit(what, soft):
    resource.setrlimit(what, (soft, resource.getrlimit(what)[1]))


def _run(work, pipe):
    def tell(message):
        os.write(pipe, pickle.dumps(message))

    code = 1
    try:
        tell(work(tell))
        code = 0
    except BaseException:
        tell(ChildProcessError(traceback.format_exc()))
    finally:
        os._exit(code)
