"""What a new user does first."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from conftest import run

import ibid

ROOT = Path(__file__).parents[3]


def test_the_command_comes_with_the_library_and_nothing_else_does(home: Path) -> None:
    assert run(home, "--version").split() == ["ibid", ibid.__version__]
    assert all("extra" in requirement for requirement in metadata.requires("ibid-memory") or ())
    assert (Path(ibid.__file__).parent / "py.typed").exists()
    assert "sourdough" in run(home, "demo")


@pytest.mark.parametrize("page", ["README.md", "bindings/python/README.md", "docs/python.md"])
def test_the_first_example_runs(page: str, tmp_path: Path) -> None:
    example = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[0]
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", example], cwd=tmp_path)
    assert b"<ibid-recall" in printed and b"vegetarian" in printed
