"""A type checker sees the public API, as it would in a user's project."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_users_program_type_checks(tmp_path):
    options = ["--strict", "--allow-any-generics", "--ignore-missing-imports"]
    program = Path(__file__).with_name("user_program.py")
    command = [sys.executable, "-m", "mypy", *options, "--follow-imports=silent", program]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.startswith("Success"), result.stdout + result.stderr
