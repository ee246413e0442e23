import contextlib
import gzip
import hashlib
import http.server
import io
import json
import os
import sys
import tarfile
import tempfile
import threading
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import download
import sources


class Mirror(http.server.BaseHTTPRequestHandler):
    files: dict[str, bytes]
    requests: list[tuple[str, int]]  # Each path, and the first byte asked for.
    most_bytes: int | None  # It hangs up after sending this many.
    honours_ranges: bool

    def do_GET(self) -> None:
        first = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.requests.append((self.path, first))
        first = first if self.honours_ranges else 0
        if self.path not in self.files:
            self.send_error(404)
        elif body := self.files[self.path][first:]:
            self.send_response(206 if first else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: self.most_bytes])
        else:
            self.send_error(416)

    def log_message(self, format: str, *args: object) -> None:
        pass


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return stream.getvalue()


class Download(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.root / "data"
        Mirror.files, Mirror.requests = {}, []
        Mirror.most_bytes, Mirror.honours_ranges = None, True
        self.server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Mirror))
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.server.shutdown)
        self.enterContext(mock.patch.dict(os.environ, no_proxy="*"))
        self.checksums: dict[str, str] = {}
        self.enterContext(mock.patch.object(download, "read_checksums", lambda: self.checksums))

    def serve(self, url: str, contents: bytes) -> None:
        Mirror.files[url.removeprefix("https:/")] = contents

    def expect(self, path: str, contents: bytes) -> None:
        self.checksums[path] = hashlib.sha256(contents).hexdigest()

    def run_script(self, sets: str) -> tuple[int, str]:
        """The exit status and the errors."""
        mirror = f"http://127.0.0.1:{self.server.server_port}/"
        words = ["download.py", str(self.data), "--sets", sets, "--mirror", mirror]
        with (
            mock.patch.object(sys, "argv", words),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()) as errors,
        ):
            return download.main(), errors.getvalue()

    def files(self) -> list[str]:
        found = (path for path in self.root.rglob("*") if path.is_file())
        return sorted(str(path.relative_to(self.data)) for path in found)

    def serve_mnist(self) -> sources.Product:
        """Returns the first file, which is 1,023 bytes long."""
        for product in sources.mnist():
            contents = product.path.encode().ljust(1000)
            self.serve(product.urls[0], gzip.compress(contents, compresslevel=0))
            self.expect(product.path, contents)
        return next(sources.mnist())

    def serve_cifar(self, *extras: tarfile.TarInfo) -> None:
        with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
            for extra in extras:
                archive.addfile(extra, io.BytesIO(bytes(extra.size)))
            for product in sources.cifar10():
                name = Path(product.path).name.removesuffix(".gz")
                contents = f"{name}\n\n".encode()
                member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
                member.size = len(contents)
                archive.addfile(member, io.BytesIO(contents))
                self.expect(product.path, contents)
        self.serve(sources.CIFAR10, stream.getvalue())

    def test_fetches_only_what_is_missing_or_damaged(self) -> None:
        first = self.serve_mnist()
        self.assertEqual(self.run_script("mnist"), (0, ""))
        self.assertEqual(self.files(), sorted(self.checksums))
        whole = (self.data / first.path).read_bytes()
        (self.data / first.path).write_bytes(whole[:-9])
        self.assertEqual(self.run_script("mnist"), (0, ""))
        self.assertEqual(len(Mirror.requests), 5)
        self.assertEqual((self.data / first.path).read_bytes(), whole)

    def test_keeps_nothing_of_a_wrong_file(self) -> None:
        first = self.serve_mnist()
        for wrong, problem in ((gzip.compress(b"other"), "checksum is"), (b"<html>", "gzip")):
            self.serve(first.urls[0], wrong)
            status, errors = self.run_script("mnist")
            self.assertEqual((status, self.files()), (1, []))
            self.assertRegex(errors, f"{first.path}.*{problem}")
        self.serve_mnist()
        self.assertEqual(self.run_script("mnist"), (0, ""))

    def test_continues_a_cut_transfer_within_a_run_and_in_the_next(self) -> None:
        first = self.serve_mnist()
        Mirror.most_bytes = 300
        status, errors = self.run_script("mnist")
        self.assertEqual((status, (self.data / first.path).exists()), (1, False))
        self.assertIn("123 bytes short", errors)
        Mirror.most_bytes = None
        self.assertEqual(self.run_script("mnist"), (0, ""))
        self.assertEqual([start for _, start in Mirror.requests], [0, 300, 600, 900, 0, 0, 0])

    def test_starts_again_if_the_server_ignores_the_range(self) -> None:
        self.serve_mnist()
        Mirror.most_bytes = 300
        self.run_script("mnist")
        Mirror.most_bytes, Mirror.honours_ranges = None, False
        self.assertEqual(self.run_script("mnist"), (0, ""))

    def test_starts_again_if_it_holds_more_than_the_server(self) -> None:
        first = self.serve_mnist()
        self.serve(first.urls[0], bytes(9000))
        Mirror.most_bytes = 2000
        self.run_script("mnist")
        self.serve_mnist()
        self.assertEqual(self.run_script("mnist"), (0, ""))

    def test_names_a_missing_file_and_goes_on_to_the_next_set(self) -> None:
        self.serve_mnist()
        self.expect("cifar10/data_batch_1.bin.gz", b"")
        status, errors = self.run_script("cifar10,mnist")
        self.assertEqual((status, len(self.files()), len(Mirror.requests)), (1, 4, 5))
        self.assertIn("cifar-10-binary.tar.gz: the server answered 404", errors)

    def test_takes_only_its_own_files_from_an_archive(self) -> None:
        outside = [tarfile.TarInfo(name) for name in ("../../out", str(self.root / "data/out"))]
        link = tarfile.TarInfo("cifar-10-batches-bin/test_batch.bin")
        link.type, link.linkname = tarfile.SYMTYPE, "../../out"
        self.serve_cifar(*outside, link)
        self.assertEqual(self.run_script("cifar10"), (0, ""))
        self.assertEqual((self.files(), len(Mirror.requests)), (sorted(self.checksums), 1))

    def test_converts_a_table_and_its_splits(self) -> None:
        self.enterContext(mock.patch.object(sources, "TABLES", {"t": ("table", 2, "a b y")}))
        base = f"{sources.UCI}/table/data"
        self.serve(f"{base}/data.txt", b"  1.50e+00\t-2.0  3 9\r\n\n0.150 100 \t6. 9 \n \n")
        self.serve(f"{base}/index_test_0.txt", b"1\n0\n")
        self.serve(f"{base}/index_test_1.txt", b"1.000000000000000000e+00\n")
        self.expect("uci/t/data.csv", b"a,b,y\n1.5,-2,3\n0.15,100,6\n")
        self.expect("uci/t/test_rows.csv", b"1,0\n1\n")
        self.assertEqual(self.run_script("uci"), (0, ""))

    def test_summarises_the_reference_draws_of_all_chains(self) -> None:
        self.enterContext(mock.patch.object(sources, "POSTERIORS", ("d-m",)))
        data, draws = (product.urls[0] for product in sources.posteriordb())
        chains = json.dumps([{"b[1]": [5, 1, 2]}, {"b[1]": [3, 4]}]).encode()
        self.serve(data, zipped({"__MACOSX/._d.json": b"", "../d.json": b"{}"}))
        self.serve(draws, zipped({"d-m.json": chains}))
        self.expect("posteriordb/d-m/data.json", b"{}")
        self.expect("posteriordb/d-m/reference.csv", b"parameter,mean,sd\nb[1],3,1.5811388\n")
        self.assertEqual(self.run_script("posteriordb"), (0, ""))
        self.assertEqual(self.files(), sorted(self.checksums))
        summary = (self.data / "posteriordb/d-m/reference.csv").read_text()
        self.assertEqual(summary.split()[1], "b[1],3,1.5811388,1.2,3,4.8")


class Checksums(unittest.TestCase):
    def test_cover_every_file(self) -> None:
        paths = [product.path for products in sources.SETS.values() for product in products()]
        self.assertCountEqual(download.read_checksums(), paths)
