import os
import subprocess
import sys
from pathlib import Path


def test_odd_maps_configs_and_files_run_in_bounds_or_get_a_clear_error():
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "100", "habs", "habs-2007"]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert run.returncode == 0, run.stderr[-3000:]
    assert min(map(int, run.stdout.split())) > 100
