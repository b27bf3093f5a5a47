import pytest
from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.touch.config import BasePlacementConfig, TouchConfig
from pydantic import ValidationError

NUMERIC_FIELDS = [
    pytest.param(section.annotation, name, id=f"{section_name}.{name}")
    for section_name, section in BehaviorConfig.model_fields.items()
    if section.annotation.__module__.startswith("pepper_unfreeze_bt")
    for name, field in section.annotation.model_fields.items()
    if field.annotation in (int, float)
]


@pytest.mark.parametrize(("config_class", "name"), NUMERIC_FIELDS)
def test_numeric_field_outside_its_bounds_is_rejected(config_class, name):
    schema = config_class.model_json_schema()["properties"][name]
    step = 1 if schema["type"] == "integer" else 1e-6
    too_low = schema["minimum"] - step if "minimum" in schema else schema["exclusiveMinimum"]
    for value in (too_low, schema["maximum"] + step):
        with pytest.raises(ValidationError, match=name):
            config_class(**{name: value})


@pytest.mark.parametrize(
    ("config_class", "name", "factor"),
    [
        (TouchConfig, "approach_speed_mps", 1.01),
        (TouchConfig, "approach_tracking_timeout_s", 1.01),
        (TouchConfig, "reach_tracking_timeout_s", 1.01),
        (TouchConfig, "commanded_press_depth_m", 1.01),
        (TouchConfig, "measured_press_depth_m", 1.01),
        (TouchConfig, "max_press_travel_m", 1.01),
        (TouchConfig, "max_push_travel_m", 1.01),
        (TouchConfig, "hover_distance_m", 0.99),
        (BasePlacementConfig, "foot_clearance_m", 0.99),
        (BasePlacementConfig, "obstacle_clearance_m", 0.99),
        (BasePlacementConfig, "min_bystander_clearance_m", 0.99),
    ],
)
def test_safety_limit_less_cautious_than_default_is_rejected(config_class, name, factor):
    with pytest.raises(ValidationError, match=name):
        config_class(**{name: factor * getattr(config_class(), name)})
