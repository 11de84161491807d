"""Run the real command line."""

import subprocess
import sys


def sv_weave(*arguments, cwd=None):
    done = _run(arguments, cwd)
    assert done.returncode == 0, done.stderr
    return done


def refused(*arguments, cwd=None):
    """The message of a command that must refuse its input."""
    done = _run(arguments, cwd)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def _run(arguments, cwd):
    command = [sys.executable, "-m", "svweave", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
