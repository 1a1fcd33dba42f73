"""What an MCP client needs to start the server: absolute paths, and no secret."""

import os
import re
import sys
import sysconfig
from pathlib import Path
from urllib.parse import unquote

from authority.errors import InputError
from authority.gate.folder import find_key


def client_config(
    where: str | os.PathLike[str],
    key: str | os.PathLike[str],
    *,
    account: str | None = None,
    gate_key: str | os.PathLike[str] | None = None,
    refusals_as_results: bool = False,
) -> dict[str, object]:
    """The `mcpServers` object. A client starts the server from any folder, with its own PATH."""
    place = os.fspath(where)
    folder = None if "://" in place else Path(place).absolute()
    if folder is None:
        _check_no_password(place)
    command, *arguments = _program()
    arguments += ["mcp", str(folder or place), "--key", str(find_key(key, folder).absolute())]
    if account:
        arguments += ["--account", account]
    if gate_key:
        # A remote gate's public key may be given as text.
        trusted = os.path.abspath(gate_key) if os.path.isfile(gate_key) else os.fspath(gate_key)
        arguments += ["--gate-key", trusted]
    arguments += ["--refusals-as-results"] * refusals_as_results
    return {"mcpServers": {"authority": {"command": command, "args": arguments}}}


def _check_no_password(url: str) -> None:
    # Not `urlsplit`: it ends the password at a # or a ?, where libpq reads on.
    rest = url.partition("://")[2]
    if ":" in rest.rpartition("@")[0] or re.search("[?&][a-z]*password=", unquote(rest)):
        raise InputError(
            "the URL holds a password, which does not belong in a client's configuration: leave it"
            " out and keep it in ~/.pgpass, or give the URL of an `authority serve` gate"
        )


def _program() -> list[str]:
    script = Path(
        sysconfig.get_path("scripts"), "authority.exe" if os.name == "nt" else "authority"
    )
    if script.is_file():
        return [str(script)]
    # -P: the client's working folder must not supply modules.
    return [sys.executable, "-P", "-c", "from authority.cli import main; main()"]
