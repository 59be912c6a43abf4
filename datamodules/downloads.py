"""Public datasets, fetched once into the data folder."""

import os
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from tercet.errors import UserError
from tercet.files import write


def data_folder() -> Path:
    return Path(os.environ.get("TERCET_DATA") or user_cache_path("tercet")).expanduser()


def download(url: str, checksum: str, target: Path, member: str | None = None) -> Path:
    """Put the file at `url`, or one `member` of that zip archive, at `target`, unless something is there already."""
    if target.exists():
        return target
    import pooch

    print(f"Downloading {url}", file=sys.stderr)
    pooch.get_logger().setLevel("ERROR")
    with TemporaryDirectory() as scratch:
        try:
            fetched = pooch.retrieve(url, checksum, path=scratch, progressbar=sys.stderr.isatty())
        except (OSError, ValueError) as error:
            cause = "it could not be fetched" if isinstance(error, OSError) else "its checksum is wrong"
            source = f"{member} from {url}" if member else url
            raise UserError(f"No {target.name}: {cause}.\nDownload {source} and save it as {target}") from error
        write(target, (zipfile.Path(fetched, member) if member else Path(fetched)).read_bytes())
    return target
