import math

import pytest
from pepper_model.config import Config
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Record
from pydantic import Field, ValidationError


class MarginConfig(Config):
    margin_m: float = Field(default=0.1, ge=0.05)
    step_count: int = 3


class NestedConfig(Config):
    margins: MarginConfig = MarginConfig(margin_m=0.5)


class Task(Record):
    config: NestedConfig


@kernel
def compute_total_margin_m(config):
    return config.margin_m * config.step_count


def test_config_to_record_passes_values_to_a_kernel():
    assert compute_total_margin_m(MarginConfig(margin_m=0.25).to_record()) == 0.75


def test_config_as_a_record_field_keeps_nested_values():
    task = Task.create()
    task.config = NestedConfig().to_record()
    assert compute_total_margin_m(task.config.margins) == 1.5


@pytest.mark.parametrize("values", [{"margin_m": 0.01}, {"margin_m": math.nan}, {"margin": 0.1}])
def test_config_invalid_values_are_rejected(values):
    with pytest.raises(ValidationError):
        MarginConfig(**values)
