import tempfile
import unittest
from pathlib import Path

import tidy


class Batches(unittest.TestCase):
    def test_parts_only_files_that_declare_the_same_name(self) -> None:
        sources = {
            "a": "namespace {\nconstexpr int limit = 1;\nint Thing::size() { return 1; }\n}",
            "b": "namespace {\nstruct limit {};\n}",
            "c": "namespace {\nint Other::size() {\n  int limit = 2;\n}\n}",
        }
        with tempfile.TemporaryDirectory() as folder:
            for name, text in sources.items():
                Path(folder, name).write_text(text)
            batches = tidy.batches(sorted(Path(folder).iterdir()))
        self.assertEqual([[file.name for file in batch] for batch in batches], [["a", "c"], ["b"]])
