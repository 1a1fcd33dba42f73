"""The sample mandates that come with the package."""

from pathlib import Path

from authority.errors import InputError
from mandate.files import read_text


def fixtures_folder() -> Path:
    """In a wheel the fixtures are inside the package; in a source tree they are at its top."""
    package = Path(__file__).parents[1]
    return next(
        (path for path in (package / "fixtures", package.parents[1] / "fixtures") if path.is_dir()),
        package / "fixtures",
    )


def template(name: str) -> str:
    known = {path.stem: path for path in sorted(fixtures_folder().glob("mandates/*.mandate"))}
    if name not in known:
        raise InputError(f"there is no template {name}: choose one of {', '.join(known)}")
    return read_text(known[name])
