"""Installs a wheel in a fresh virtual environment outside the checkout, with no Rust on the path, and tests it there.

Usage: check.py FOLDER_OF_THE_WHEEL [PYTEST_ARGUMENTS...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

TESTS = Path(__file__).resolve().parent / "tests"


def main() -> None:
    (wheel,) = Path(sys.argv[1]).resolve().glob("ibid_memory-*.whl")
    folders = [
        folder for folder in os.get_exec_path() if not any(shutil.which(x, path=folder) for x in ("cargo", "rustc"))
    ]
    environment = os.environ | {"PATH": os.pathsep.join(folders), "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(scratch, with_pip=True, symlinks=os.name != "nt")

        def python(*arguments: str | Path) -> None:
            program = Path(scratch, "Scripts" if os.name == "nt" else "bin", "python")
            if status := subprocess.call([program, *arguments], cwd=scratch, env=environment):
                sys.exit(status)

        python("-m", "pip", "install", "--quiet", "--no-index", wheel)
        python("-c", "import ibid, ibid.mem0")
        python("-m", "pip", "install", "--quiet", "--no-compile", f"{wheel}[langchain]", "pytest==9.2.0")
        python("-m", "pytest", "-p", "no:cacheprovider", TESTS, *sys.argv[2:])


if __name__ == "__main__":
    main()
