"""Runs the program that the variable UNREPLAY names."""

import json
import os
import subprocess
from typing import Any


def run(code: int, *args: str) -> str:
    """Returns its output, or after a failure its error. It must end with the exit code."""
    done = subprocess.run([os.environ["UNREPLAY"], *args, "--quiet"], capture_output=True, text=True, check=False)
    assert done.returncode == code, f"{args}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout if code == 0 else done.stdout + done.stderr


def audit(*args: str) -> Any:
    return json.loads(run(0, "audit", *args, "--format", "json", "--fail-on", "never"))["tables"][0]


def same(what: str, got: object, want: object) -> None:
    assert got == want, f"{what}:\n got {got}\nwant {want}"
