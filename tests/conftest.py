import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Spinning OpenMP threads would starve parallel test workers.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The directory of external datasets: maps, crowds, laser logs, depth frames and photos."""
    data_directory = Path(os.environ.get("PEPPER_NAV_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not data_directory.is_dir():
        pytest.skip("the external datasets are missing: set PEPPER_NAV_DATA to their directory")
    return data_directory


@pytest.fixture(scope="session")
def installed_backbone(tmp_path_factory):
    """Install the detector's backbone from the model hub into a temporary directory."""
    from pepper_cli.main import app
    from typer.testing import CliRunner

    os.environ["PEPPER_NAV_MODELS"] = str(tmp_path_factory.mktemp("models"))
    result = CliRunner().invoke(app, ["backbone"])
    if "cannot fetch" in result.output:
        pytest.skip("the model hub cannot be reached")
    assert result.exit_code == 0
