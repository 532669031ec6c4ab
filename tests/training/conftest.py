import json

import pytest

from tests.support import labelled


@pytest.fixture(scope="session")
def close_up(tmp_path_factory):
    return labelled.write_close_up(tmp_path_factory.mktemp("data") / "close-up")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "tiny.json"
    path.write_text(json.dumps(labelled.TINY))
    return path
