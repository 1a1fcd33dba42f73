import pytest

from authority.audit.trades import read_trades
from authority.errors import InputError
from mandate.times import zone


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a trade file, in New York unless told otherwise."""

    def read(content, timezone="America/New_York", **options):
        path = tmp_path / "trades.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_trades(path, timezone=zone(timezone), **options)

    return read


@pytest.fixture
def refusal(read):
    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        return str(caught.value)

    return refusal
