import re

import pytest
from annotated_types import Ge, Gt, Le, Lt
from pepper_model.config import Config
from pepper_model.errors import InputError
from pepper_runtime.config import StackConfig, load_stack_config
from pydantic import ValidationError

FIELDS = {
    f"{section}.{key}": (section, key, field)
    for section, section_field in StackConfig.model_fields.items()
    for key, field in section_field.annotation.model_fields.items()
}
NUMERIC_FIELD_NAMES = [name for name, (_, _, field) in FIELDS.items() if field.annotation in (int, float)]


def write_file(path, text):
    path.write_text(text)
    return path


def list_values_out_of_bounds(field):
    """Return one value just beyond each of the field's bounds."""
    step = 1 if field.annotation is int else 1e-6
    values = []
    for bound in field.metadata:
        match bound:
            case Ge():
                values.append(bound.ge - step)
            case Gt():
                values.append(bound.gt)
            case Le():
                values.append(bound.le + step)
            case Lt():
                values.append(bound.lt)
    return values


@pytest.mark.parametrize("name", FIELDS)
def test_stack_config_each_field_is_described_scalar(name):
    _, _, field = FIELDS[name]
    assert field.description
    assert not isinstance(field.default, Config)


@pytest.mark.parametrize("name", NUMERIC_FIELD_NAMES)
def test_stack_config_value_out_of_bounds_is_rejected(name):
    section, key, field = FIELDS[name]
    values = list_values_out_of_bounds(field)
    assert len(values) == 2
    for value in values:
        with pytest.raises(ValidationError, match=key):
            StackConfig.model_validate({section: {key: value}})


def test_load_stack_config_no_files_returns_defaults():
    assert load_stack_config() == StackConfig()


def test_load_stack_config_partial_file_keeps_other_defaults(tmp_path):
    config = load_stack_config(write_file(tmp_path / "config.yaml", "sensor_health: {sensor_timeout_s: 0.5}"))
    assert config == StackConfig(sensor_health={"sensor_timeout_s": 0.5})


def test_load_stack_config_unfreeze_file_overrides_only_its_keys(tmp_path):
    config_path = write_file(
        tmp_path / "config.yaml", "unfreeze: {max_asks: 5, wait_s: 3}\nsensor_health: {jump_hold_s: 2}"
    )
    config = load_stack_config(config_path, write_file(tmp_path / "ladder.yaml", "max_asks: 1"))
    assert config == StackConfig(unfreeze={"max_asks": 1, "wait_s": 3}, sensor_health={"jump_hold_s": 2})


def test_load_stack_config_language_uses_texts_of_other_file(tmp_path):
    texts = "unfreeze: {request_text: Anteeksi, announcement_text: Kosketan, thanks_text: Kiitos}"
    config = load_stack_config(
        write_file(tmp_path / "config.yaml", texts), write_file(tmp_path / "ladder.yaml", "language: Finnish")
    )
    assert config.unfreeze.phrases.thanks == "Kiitos"


@pytest.mark.parametrize(
    ("argument", "text", "expected_message"),
    [
        ("config_path", "sensor_helth: {}", "did you mean `sensor_health`"),
        ("config_path", "sensor_health: {sensor_timeout_s: 5}", "sensor_health.sensor_timeout_s"),
        ("config_path", "sensor_health: 5", "key: value"),
        ("unfreeze_path", "max_touches: 3", "max_touches"),
        ("unfreeze_path", "[1, 2]", "key: value"),
    ],
)
def test_load_stack_config_invalid_file_names_file_and_key(tmp_path, argument, text, expected_message):
    path = write_file(tmp_path / "invalid.yaml", text)
    with pytest.raises(InputError, match=f"invalid.yaml.*{re.escape(expected_message)}"):
        load_stack_config(**{argument: path})
