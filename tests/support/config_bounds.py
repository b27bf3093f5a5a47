"""A check that every field of a configuration class is bounded."""

import pytest
from pydantic import ValidationError


def assert_field_is_bounded(config_class, name):
    """Assert that a field accepts both of its bounds, and rejects a value just beyond each."""
    field = config_class.model_fields[name]
    (lower,) = (constraint.ge for constraint in field.metadata if hasattr(constraint, "ge"))
    (upper,) = (constraint.le for constraint in field.metadata if hasattr(constraint, "le"))
    step = 1 if field.annotation is int else 1e-6
    for value in (lower, upper):
        assert getattr(config_class(**{name: value}), name) == value
    for value in (lower - step, upper + step):
        with pytest.raises(ValidationError, match=name):
            config_class(**{name: value})
