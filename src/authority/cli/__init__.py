"""The `authority` program. Its modules parse, call and print.

They import the library inside their functions, so that `--help` starts at once.
"""

import atexit
import gc
import os
import sys

from authority.cli.output import run
from authority.cli.program import program


def __getattr__(name: str) -> object:
    if name == "app":
        return program()
    raise AttributeError(name)


def main() -> None:
    # Nearly all that a short command allocates is classes, so looking for garbage among them, at
    # the start and again at exit, is time spent for nothing.
    # After one collection the usual pace returns, or a server would pile up closed accounts.
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(*usual))
    atexit.register(gc.freeze)
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    run(program(sys.argv[1] if len(sys.argv) > 1 else None))
