"""Builds the wheel with maturin, after putting the `ibid` binary among its scripts.

The command is then the same program as `cargo install` gives. It starts without Python, which a hook needs.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin  # type: ignore[import-untyped, import-not-found, unused-ignore]

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def binary() -> str:
    # Naming both packages gives their dependencies the features that maturin's build then has.
    packages = ["--package", "ibid", "--package", "ibid-python"]
    command = ["cargo", "build", "--release", "--locked", *packages, "--bin", "ibid"]
    built = subprocess.run(
        [*command, "--message-format", "json-render-diagnostics"], cwd=ROOT, check=True, stdout=subprocess.PIPE
    )
    return str(next(filter(None, (json.loads(line).get("executable") for line in built.stdout.splitlines()))))


@contextmanager
def staged() -> Iterator[None]:
    """maturin takes files from this folder alone."""
    scripts, licences = HERE / "wheel.data" / "scripts", list(ROOT.glob("LICENSE-*"))
    scripts.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy2(binary(), scripts)
        for licence in licences:
            shutil.copy2(licence, HERE)
        yield
    finally:
        shutil.rmtree(scripts.parent)
        for licence in licences:
            (HERE / licence.name).unlink(missing_ok=True)


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    with staged():
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
