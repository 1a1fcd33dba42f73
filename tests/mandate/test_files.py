import pytest

from mandate import FileError, read_text
from mandate.files import write_text
from mandate.terminal import printable


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\0\1\2\3", "binary"), (b"PK\3\4", "office"), (b"a" * 11, "limit of 10"), (None, "no such")],
)
def test_unreadable_files_name_the_cause(tmp_path, data, cause):
    if data:
        (tmp_path / "f").write_bytes(data)
    with pytest.raises(FileError, match=cause):
        read_text(tmp_path / "f", max_bytes=10)


def test_a_folder_is_no_file(tmp_path):
    with pytest.raises(FileError, match="it is a folder"):
        read_text(tmp_path)


def test_writing_keeps_mode_and_links_and_a_failure_keeps_the_file(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_text(link, "new")
    with pytest.raises(FileError):
        write_text(link, "\ud800")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
    assert sorted(tmp_path.iterdir()) == [file, link]


def test_printable():
    assert printable("é\t\n\x1b[2J\r\u202e") == "é\t\n\\x1b[2J\\r\\u202e"


@pytest.mark.parametrize(
    "text", ["£5", "café\n", "a", "“Up” she said.", "€€€€ ™©®±§¶\n", "8\xa0000 €"]
)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_even_a_short_text_is_never_misread(tmp_path, text, encoding):
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "f") == text
