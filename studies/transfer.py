"""Fetch one URL to a file, going on from where an earlier attempt stopped."""

import http.client
import shutil
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

ATTEMPTS = 3
TIMEOUT_SECONDS = 60


class TransferError(Exception):
    pass


def continue_transfer(url: str, partial: Path) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={held}-"} if held else {})
    with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
        # A server may ignore the range and send the whole file.
        with partial.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            start = file.tell()
            shutil.copyfileobj(response, file)
            received = file.tell() - start
        promised = int(response.headers.get("Content-Length", received))
    if received < promised:
        raise ConnectionError(f"the transfer stopped {promised - received} bytes short")


def fetch(url: str, path: Path) -> None:
    """The file appears only when it is whole. Until then its bytes are in `path`.part."""
    partial = path.with_name(path.name + ".part")
    problem = ""
    for _ in range(ATTEMPTS):
        try:
            continue_transfer(url, partial)
        except urllib.error.HTTPError as error:
            error.close()
            problem = f"the server answered {error.code} {error.reason}"
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                partial.unlink(missing_ok=True)
            elif error.code < HTTPStatus.INTERNAL_SERVER_ERROR:
                break
        except (OSError, http.client.HTTPException) as error:
            problem = str(getattr(error, "reason", error))
        else:
            partial.replace(path)
            return
    raise TransferError(f"{url}: {problem}")
