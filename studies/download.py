#!/usr/bin/env python3
"""Download the studies' public data into a folder, and check every file.

    studies/download.py DATA --sets mnist,uci

Run it again after a failure: it keeps the files that pass their check, and continues a cut
transfer. Each set has its own terms, which docs/results.md lists with the sources.
"""

import argparse
import gzip
import hashlib
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from sources import SETS, Product
from transfer import TransferError, fetch

CHECKSUMS = Path(__file__).with_name("checksums.txt")

# What reading a file raises if it is not of the expected kind.
MALFORMED = (
    ValueError,
    LookupError,
    TypeError,
    EOFError,
    gzip.BadGzipFile,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_checksums() -> dict[str, str]:
    lines = CHECKSUMS.read_text(encoding="utf-8").splitlines()
    pairs = (line.split() for line in lines if not line.startswith("#"))
    return {path: digest for digest, path in pairs}


def checksum(path: str, contents: bytes) -> str:
    """SHA-256 of what must not differ: compressors vary, and so do conventions for quantiles."""
    if path.endswith(".gz"):
        contents = gzip.decompress(contents)
    if path.endswith("/reference.csv"):
        contents = b"".join(line.rsplit(b",", 3)[0] + b"\n" for line in contents.splitlines())
    return hashlib.sha256(contents).hexdigest()


def is_sound(folder: Path, path: str, expected: str) -> bool:
    try:
        return checksum(path, (folder / path).read_bytes()) == expected
    except (FileNotFoundError, *MALFORMED):
        return False


def make(product: Product, expected: str, cache: Path, mirror: str | None) -> bytes:
    places = [url.partition("://")[2] for url in product.urls]
    urls = [f"{mirror.rstrip('/')}/{place}" for place in places] if mirror else product.urls
    files = [cache / hashlib.sha256(place.encode()).hexdigest() for place in places]
    for url, file in zip(urls, files, strict=True):
        if not file.exists():
            fetch(url, file)
    try:
        contents = product.convert(*files)
        if (found := checksum(product.path, contents)) != expected:
            raise ValueError(f"the checksum is {found}, but should be {expected}")
    except MALFORMED as error:
        for file in files:
            file.unlink()  # Or every later run would fail on the same bytes.
        raise TransferError(f"{product.path}, made from {urls[0]}: {error}") from error
    return contents


def install(
    products: Iterable[Product], checksums: dict[str, str], folder: Path, mirror: str | None
) -> None:
    """A file reaches its place only whole and checked. Stops at the first that fails."""
    for product in products:
        expected, target = checksums[product.path], folder / product.path
        if is_sound(folder, product.path, expected):
            print(f"{product.path}: present", flush=True)
            continue
        cache = cache_of(folder, product.path.partition("/")[0])
        for needed in (cache, target.parent):
            needed.mkdir(parents=True, exist_ok=True)
        draft = cache / "draft"
        draft.write_bytes(make(product, expected, cache, mirror))
        draft.replace(target)
        print(f"{product.path}: downloaded", flush=True)


def cache_of(folder: Path, name: str) -> Path:
    return folder / name / ".downloads"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder to fill")
    parser.add_argument("--sets", default=",".join(SETS), help="by default %(default)s")
    parser.add_argument("--mirror", metavar="URL", help="fetch https://HOST/PATH as URL/HOST/PATH")
    arguments = parser.parse_args()
    names = arguments.sets.split(",")
    if unknown := set(names) - set(SETS):
        parser.error(f'there is no set "{min(unknown)}". Choose from {", ".join(SETS)}.')
    mirror = arguments.mirror
    if mirror is not None and not mirror.startswith(("https://", "http://", "file://")):
        parser.error("--mirror must start with https://, http:// or file://.")

    status = 0
    for name in names:
        try:
            install(SETS[name](), read_checksums(), arguments.data, mirror)
        except (TransferError, OSError) as error:
            print(f"{name} is incomplete. {error}. Run again, or try --mirror.", file=sys.stderr)
            status = 1
        else:
            shutil.rmtree(cache_of(arguments.data, name), ignore_errors=True)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
