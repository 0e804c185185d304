import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("agents", [("habs", "habs-2007"), ("engine", "opaca")])
def test_odd_maps_configs_and_files_run_in_bounds_or_get_a_clear_error(agents):
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "100", *agents]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]
    assert min(map(int, run.stdout.split())) > 100
