"""The files under deploy/, as far as they can be checked with no Jetson."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edgetrack.analytics import Counter
from edgetrack.pipeline.site import read_site

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = tmp_path / "edgetrack.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/edgetrack/.venv", sys.prefix))
    done = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr  # a misspelt key is only a warning


def test_the_example_site_loads_with_the_example_secrets(monkeypatch):
    for name, value in re.findall(r"^(\w+)='(.*)'$", (DEPLOY / "secrets.env").read_text(), re.MULTILINE):
        monkeypatch.setenv(name, value)
    site = read_site(DEPLOY / "site.toml")
    [gate] = site.cameras
    assert "change-me" in gate.source
    assert len(Counter(gate.lines, gate.zones, gate.groups, (1920, 1080)).shapes) == 2
    assert site.events.parent == site.counts.parent == Path("/var/lib/edgetrack")  # all that the unit may write to
