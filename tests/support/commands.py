"""Run the command line as a user would."""

import json
import subprocess
import sys

FLASHGYM = [sys.executable, "-m", "flashgym"]


def command(*arguments, status=0, **options):
    result = subprocess.run(
        [*FLASHGYM, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == status, result.stderr
    return result


def report(*arguments, status=0, **options):
    return json.loads(command(*arguments, "--json", status=status, **options).stdout)
