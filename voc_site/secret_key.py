import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock


@cache
def stored_secret_key(data_dir: Path) -> str:
    """The key in the data folder, generated the first time it is asked for."""
    path = data_dir / "secret_key"
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data_dir / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def replace_secret_key(data_dir: Path, key: str) -> None:
    stored_secret_key(data_dir)  # So that the file exists, and only its owner can read it.
    (data_dir / "secret_key").write_text(key)
    stored_secret_key.cache_clear()
