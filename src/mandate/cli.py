"""The `mandate` program. Each command imports what it needs when it runs."""

import io
import json
import os
import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

import mandate
from mandate.files import FileError, decode, read_text, write_text
from mandate.limits import MAX_TEXT_BYTES
from mandate.terminal import printable

if TYPE_CHECKING:
    from mandate.diagnostics import Diagnostic

__all__ = ["main"]

# UTF-32 takes four bytes a character. The compiler has the exact limit.
_MAX_FILE_BYTES = 4 * MAX_TEXT_BYTES + 4
_DATE = ["%Y-%m-%d"]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
File = Annotated[str, typer.Argument(metavar="FILE", help="A mandate, or - for standard input.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  mandate {line}" for line in lines)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"mandate {version('mandate-authority')}")
        raise typer.Exit


@app.callback(epilog=_examples("check desk.mandate", "diff desk.mandate raised.mandate"))
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Check, compile, format and compare mandates.

    Exits 0 for yes, 1 if a mandate does not compile, 2 for a wrong call or an unreadable file.
    """


@app.command(epilog=_examples("check desk.mandate", "check --strict --json - < desk.mandate"))
def check(
    file: File,
    as_json: Json = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
) -> None:
    """Show every error in a mandate or, if it compiles, every warning."""
    _conclude(file, mandate.check_mandate(_read(file, as_json), name=file), as_json, strict)


@app.command("compile", epilog=_examples("compile desk.mandate | jq .digest"))
def compile_(file: File, as_json: Json = False) -> None:
    """Print a mandate's digest and typed controls as JSON. With --json, errors are JSON too."""
    compiled = _compiled(file, as_json)
    _print_json({"digest": compiled.digest, **compiled.model_dump(mode="json")})


@app.command(epilog=_examples("fmt desk.mandate", "fmt --check desk.mandate"))
def fmt(
    file: File,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if the file would change.")
    ] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print it; leave the file.")] = False,
    as_json: Json = False,
) -> None:
    """Tidy a mandate in place. Comments and the digest stay as they are."""
    if check and stdout:
        raise typer.BadParameter("use --check or --stdout, not both")
    text = _read(file, as_json)
    try:
        tidy = mandate.format_mandate(text, name=file)
    except mandate.MandateError as error:
        raise _refusal(file, error.diagnostics, as_json) from None
    changed, shown = tidy != text, stdout or file == "-"
    if changed and not check and not shown:
        try:
            write_text(file, tidy)
        except FileError as error:
            raise _unusable(error, as_json) from None
    if as_json:
        _print_json({"file": file, "changed": changed, "text": tidy})
    elif shown and not check:
        sys.stdout.buffer.write(tidy.encode())
    else:
        outcome = "already tidy" if not changed else "would change" if check else "formatted"
        print(printable(f"{file}: {outcome}"))
    raise typer.Exit(int(check and changed))


@app.command(epilog=_examples("diff old.mandate new.mandate --json | jq .verdict"))
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The mandate in force.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The one to replace it.")],
    as_json: Json = False,
) -> None:
    """Say what got looser and what tighter. Exits 0 whatever the verdict."""
    found = mandate.diff_mandates(_compiled(old, as_json), _compiled(new, as_json))
    if as_json:
        _print_json(found.model_dump(mode="json"))
    else:
        print(found)


@app.command(
    epilog=_examples(
        "calendar XNYS --until 2028-12-31 >> desk.mandate",
        "calendar XLON --until 2027-12-31 --for @uk --timezone America/New_York",
    )
)
def calendar(
    exchange: Annotated[str, typer.Argument(metavar="EXCHANGE", help="A code such as XNYS.")],
    until: Annotated[datetime, typer.Option(formats=_DATE, metavar="DATE", help="The last day.")],
    first: Annotated[
        datetime | None,
        typer.Option(
            "--from", formats=_DATE, metavar="DATE", help="The first day. Default: today."
        ),
    ] = None,
    inside: Annotated[
        str | None, typer.Option("--for", metavar="LIST", help="Close only these.")
    ] = None,
    outside: Annotated[
        str | None, typer.Option("--except", metavar="LIST", help="Close all but these.")
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The mandate's timezone. Default: the exchange's."),
    ] = None,
) -> None:
    """Print an exchange's holidays and short days as `closed` lines."""
    from mandate.calendars import closed_lines

    if inside is not None and outside is not None:
        raise typer.BadParameter("use --for or --except, not both")
    scope = (
        f"for {inside}" if inside is not None else "" if outside is None else f"except {outside}"
    )
    # Somewhere it is still yesterday.
    start = first or datetime.now(UTC) - timedelta(hours=12)
    try:
        lines = closed_lines(exchange, start.date(), until.date(), timezone, scope)
    except ValueError as error:
        raise _unusable(error, as_json=False) from None
    print(*lines, sep="\n")


def _read(file: str, as_json: bool) -> str:
    try:
        if file != "-":
            return read_text(file, _MAX_FILE_BYTES)
        data = sys.stdin.buffer.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise FileError(f"the input is larger than the limit of {_MAX_FILE_BYTES:,} bytes")
        return decode(data)
    except FileError as error:
        raise _unusable(error, as_json) from None


def _compiled(file: str, as_json: bool) -> "mandate.Mandate":
    try:
        return mandate.compile_mandate(_read(file, as_json), name=file)
    except mandate.MandateError as error:
        raise _refusal(file, error.diagnostics, as_json) from None


def _conclude(
    file: str, diagnostics: "list[Diagnostic]", as_json: bool, strict: bool = False
) -> None:
    compiles = all(diagnostic.severity == "warning" for diagnostic in diagnostics)
    ok = not diagnostics if strict else compiles
    if as_json:
        _print_json({"file": file, "ok": ok, "diagnostics": [d.model_dump() for d in diagnostics]})
    else:
        kind = "warning" if compiles else "error"
        count = f"{len(diagnostics)} {kind}{'s' * (len(diagnostics) != 1)}"
        outcome = count if not ok else f"ok, {count}" if diagnostics else "ok"
        print(*diagnostics, printable(f"{file}: {outcome}"), sep="\n\n")
    if not ok:
        raise typer.Exit(1)


def _refusal(file: str, errors: "list[Diagnostic]", as_json: bool) -> typer.Exit:
    """Errors are not the result of these commands, so as text they go to standard error."""
    if as_json:
        _conclude(file, errors, as_json)
    print(*errors, sep="\n\n", file=sys.stderr)
    return typer.Exit(1)


def _unusable(error: Exception, as_json: bool) -> typer.Exit:
    if as_json:
        _print_json({"ok": False, "error": str(error)})
    print(printable(f"error: {error}"), file=sys.stderr)
    return typer.Exit(2)


def _print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(prog_name="mandate")
        finally:
            sys.stdout.flush()
    except OSError as error:
        # Python flushes once more on its way out, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: {error.strerror}", file=sys.stderr)
        sys.exit(2)
