import stat

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from authority import InputError, Key
from authority.log.keys import public_key


def test_a_key_file_is_private_and_never_overwritten(tmp_path):
    key, path = Key.generate(), tmp_path / "a.key"
    key.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with pytest.raises(InputError, match="never overwritten"):
        Key.generate().save(path)
    pub = tmp_path / "a.pub"
    sources = (Key.load(path), path, pub, pub.read_text().strip(), key.public.upper())
    assert {public_key(source) for source in sources} == {key.public}


def test_a_passphrase(tmp_path):
    key, path = Key.generate(), tmp_path / "a.key"
    key.save(path, "correct horse")
    assert Key.load(path, "correct horse").public == key.public
    for passphrase, message in ((None, "is encrypted"), ("wrong", "does not open")):
        with pytest.raises(InputError, match=message):
            Key.load(path, passphrase)


@pytest.mark.parametrize("form", [forms.PrivateFormat.OpenSSH, forms.PrivateFormat.PKCS8])
@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_keys_made_elsewhere_and_saved_on_windows(tmp_path, form, encoding):
    private = ed25519.Ed25519PrivateKey.generate()
    text = private.private_bytes(forms.Encoding.PEM, form, forms.NoEncryption()).decode()
    (tmp_path / "id").write_text(text, encoding=encoding, newline="\r\n")
    assert Key.load(tmp_path / "id", "unneeded").public == Key(private).public


def test_what_is_no_ed25519_private_key(tmp_path):
    other = ec.generate_private_key(ec.SECP256R1())
    Key.generate().save(tmp_path / "a.key")
    (tmp_path / "ec").write_bytes(
        other.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    )
    cases = {"ec": "no Ed25519 key", "a.pub": "no private key", "gone": "no such file"}
    for name, message in cases.items():
        with pytest.raises(InputError, match=message):
            Key.load(tmp_path / name)
