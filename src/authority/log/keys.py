"""Ed25519 keys. A public key is its 32 bytes in hexadecimal; a key file is in OpenSSH format."""

import os
import re
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from nacl.bindings import crypto_sign, crypto_sign_open
from nacl.exceptions import BadSignatureError

from authority.errors import InputError
from authority.log import ssh_agent
from authority.log.files import create_file
from mandate.files import read_text

_HEX = re.compile(r"[0-9a-fA-F]{64}")
_MAX_FILE_BYTES = 1 << 16


class PassphraseError(InputError):
    """The key file is encrypted, and the passphrase is missing or wrong."""


class NoPrivateKeyError(InputError):
    """The file holds a public key, and no SSH agent has its private half."""


class Key:
    """A private key. `public` is what a roster knows it by."""

    __slots__ = ("_private", "_secret", "public")

    def __init__(self, private: Ed25519PrivateKey) -> None:
        self._private = private
        self.public = private.public_key().public_bytes_raw().hex()
        self._secret = private.private_bytes_raw() + bytes.fromhex(self.public)

    @classmethod
    def generate(cls) -> "Key":
        return cls(Ed25519PrivateKey.generate())

    @classmethod
    def load(cls, path: str | os.PathLike[str], passphrase: str | None = None) -> "Key":
        """Read an OpenSSH or PEM key file. A passphrase is used only if the file needs one.

        A public key's file gives a key that signs through the SSH agent which holds it.
        """
        data = _read(Path(path))
        if _is_public(data):
            return AgentKey(public_key(Path(path)), path)
        is_ssh = b"BEGIN OPENSSH PRIVATE KEY" in data
        load = forms.load_ssh_private_key if is_ssh else forms.load_pem_private_key
        try:
            private = load(data, None)
        except (TypeError, ValueError, UnsupportedAlgorithm) as error:
            if not isinstance(error, TypeError) and "password-protected" not in str(error):
                raise InputError(
                    f"{path} holds no private key: give an Ed25519 key in OpenSSH or PEM form"
                ) from None
            if not passphrase:
                raise PassphraseError(f"{path} is encrypted: give its passphrase") from None
            try:
                private = load(data, passphrase.encode())
            except (ValueError, UnsupportedAlgorithm):
                raise PassphraseError(f"the passphrase does not open {path}") from None
        if not isinstance(private, Ed25519PrivateKey):
            raise InputError(f"{path} is no Ed25519 key: make one with `authority key new`")
        return cls(private)

    def save(self, path: str | os.PathLike[str], passphrase: str | None = None) -> None:
        """Write a new file that only its user can read, and the public key beside it as `.pub`."""
        path = Path(path)
        public_path = path.with_name(path.name.removesuffix(".key") + ".pub")
        if os.path.lexists(public_path) and not os.path.lexists(path):
            raise InputError(f"{public_path} exists and is never overwritten: choose another name")
        protection = (
            forms.BestAvailableEncryption(passphrase.encode())
            if passphrase
            else forms.NoEncryption()
        )
        private = self._private.private_bytes(
            forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, protection
        )
        create_file(path, private, private=True)
        save_public(self.public, public_path)

    def sign(self, message: bytes) -> bytes:
        # The same signature as OpenSSL gives, in two thirds of the time.
        return crypto_sign(message, self._secret)[:64]

    def __repr__(self) -> str:
        return f"Key({self.public[:16]}...)"


class AgentKey(Key):
    """A key whose private half stays in an SSH agent. Its signatures are those of a key file."""

    __slots__ = ()

    def __init__(self, public: str, source: str | os.PathLike[str]) -> None:
        self.public = public
        try:
            if not ssh_agent.holds(bytes.fromhex(public)):
                raise InputError("the SSH agent does not hold it")
        except InputError as error:
            raise NoPrivateKeyError(
                f"{source} holds no private key, and {error}: give the private key's file, or add"
                " it to an agent with `ssh-add`"
            ) from None

    def save(self, path: str | os.PathLike[str], passphrase: str | None = None) -> None:
        raise InputError("an SSH agent never gives out its keys: give the private key's file")

    def sign(self, message: bytes) -> bytes:
        signature = ssh_agent.sign(bytes.fromhex(self.public), message)
        try:
            verify(self.public, signature, message)
        except InvalidSignature:
            raise InputError(
                "the SSH agent's answer is no Ed25519 signature by that key: use another agent"
            ) from None
        return signature


def save_public(public: str, path: Path) -> None:
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public))
    create_file(path, key.public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH) + b"\n")


def public_key(source: "str | os.PathLike[str] | Key") -> str:
    """The public key of a `Key`, of hexadecimal or `ssh-ed25519` text, or of a key file."""
    if isinstance(source, Key):
        return source.public
    if isinstance(source, str) and (_HEX.fullmatch(source) or source.startswith("ssh-")):
        data = source.encode(errors="replace")
    else:
        data = _read(Path(source))
    if _HEX.fullmatch(data.decode()):
        return data.decode().lower()
    if b"PRIVATE KEY" in data:
        return Key.load(source).public
    try:
        is_pem = b"BEGIN PUBLIC KEY" in data
        key = forms.load_pem_public_key(data) if is_pem else forms.load_ssh_public_key(data)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(f"{source} is no Ed25519 public key: give the key's .pub file")
    return key.public_bytes_raw().hex()


def verify(public: str, signature: bytes, message: bytes) -> None:
    """Raise InvalidSignature unless this key signed this message.

    libsodium takes half of OpenSSL's time here, and never accepts a key of small order.
    """
    key = bytes.fromhex(public)
    if len(signature) != 64 or len(key) != 32:
        raise InvalidSignature
    try:
        crypto_sign_open(signature + message, key)
    except BadSignatureError:
        raise InvalidSignature from None


def _is_public(data: bytes) -> bool:
    starts = (b"ssh-", b"ecdsa-", b"sk-", b"-----BEGIN PUBLIC KEY")
    return data.startswith(starts) or bool(_HEX.fullmatch(data.decode()))


def _read(path: Path) -> bytes:
    try:
        return read_text(path, max_bytes=_MAX_FILE_BYTES).strip().encode()
    except ValueError as error:
        raise InputError(f"cannot read the key: {error}") from None
