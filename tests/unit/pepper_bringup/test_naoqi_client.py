import pytest
from pepper_bringup.naoqi_client import NaoqiClient, build_naoqi_url
from pepper_model.errors import InputError


@pytest.mark.parametrize(
    ("port", "password", "expected_url"),
    [
        (9559, "", "tcp://pepper.local:9559"),
        (9559, "s3cret", "tcps://pepper.local:9503"),
        (9600, "s3cret", "tcps://pepper.local:9600"),
    ],
)
def test_build_naoqi_url_password_selects_tls(port, password, expected_url):
    assert build_naoqi_url("pepper.local", port, password) == expected_url


def test_naoqi_client_without_qi_names_supported_platform(monkeypatch):
    monkeypatch.setattr("pepper_bringup.naoqi_client.qi", None)
    with pytest.raises(InputError, match="x86-64"):
        NaoqiClient("tcp://127.0.0.1:9559", "nao", "")
