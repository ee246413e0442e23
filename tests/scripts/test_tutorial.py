import re
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]


class TutorialTest(unittest.TestCase):
    def test_its_code_is_that_of_the_example(self) -> None:
        page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
        example = (ROOT / "examples/eight_schools.cc").read_text(encoding="utf-8")
        snippets = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
        self.assertGreater(len(snippets), 3)
        for snippet in snippets:
            self.assertIn(textwrap.indent(snippet, "  "), example)
