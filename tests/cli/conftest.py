import sys

import pytest

from habitus.cli import main


@pytest.fixture
def habitus(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Returns what it printed, or its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["habitus", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run
