import pytest
from pepper_cli.main import app
from pepper_perception.detection.backbone import MODEL_DIRECTORY_VARIABLE, WEIGHTS_FILE_NAME, get_backbone_path
from typer.testing import CliRunner


@pytest.fixture(autouse=True)
def empty_model_directory(tmp_path, monkeypatch):
    monkeypatch.setenv(MODEL_DIRECTORY_VARIABLE, str(tmp_path))


def test_backbone_not_installed_error_names_install_command():
    assert "run `pepper-nav backbone`" in CliRunner().invoke(app, ["detect", "any.jpg"]).output


def test_install_backbone_missing_weights_file_is_reported(tmp_path):
    assert "No such file" in CliRunner().invoke(app, ["backbone", "--from", str(tmp_path)]).output


def test_install_backbone_wrong_checksum_installs_nothing(tmp_path):
    (tmp_path / WEIGHTS_FILE_NAME).write_bytes(b"other weights")
    result = CliRunner().invoke(app, ["backbone", "--from", str(tmp_path)])
    assert result.exit_code == 2
    assert "SHA-256" in result.output
    assert not get_backbone_path().exists()
