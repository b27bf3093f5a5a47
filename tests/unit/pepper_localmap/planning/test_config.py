import pytest
from pepper_localmap.planning.config import PlannerConfig
from support.config_bounds import assert_field_is_bounded


@pytest.mark.parametrize("name", PlannerConfig.model_fields)
def test_planner_config_value_out_of_bounds_is_rejected(name):
    assert_field_is_bounded(PlannerConfig, name)
