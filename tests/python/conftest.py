import faulthandler
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

import texkiln
from scenes import EXAMPLES

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=300)
settings.load_profile("seeded")

TIMEOUT_SECONDS = 300


@pytest.fixture(autouse=True)
def limit_test_time():
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture(scope="session")
def rock():
    return texkiln.load_model(EXAMPLES / "rock/rock.obj")


@pytest.fixture(scope="session")
def pot():
    return texkiln.load_model(EXAMPLES / "pot/pot.gltf")


@pytest.fixture
def run_command(tmp_path):
    """Runs the command that TEXKILN names in `tmp_path`, and returns its stdout."""

    def run(*arguments):
        command = [os.environ["TEXKILN"], *map(str, arguments), "--quiet"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def external_models():
    if os.environ.get("TEXKILN_MODELS"):
        return Path(os.environ["TEXKILN_MODELS"])
    (pytest.fail if os.environ.get("TEXKILN_FORBID_SKIPS") else pytest.skip)("TEXKILN_MODELS is not set")
