"""The base class of every component's tuning parameters."""

from functools import cache
from typing import Self, cast

import numpy as np
from pydantic import BaseModel, ConfigDict

from pepper_model.jit.record import Record, create_record_dtype


class Config(BaseModel):
    """An immutable, validated set of parameters. Unknown keys, NaN and infinity are rejected."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid", validate_default=True)

    @classmethod
    def get_dtype(cls) -> np.dtype[np.void]:
        """Return the dtype of the record that `to_record` creates, for use as a field of another record."""
        return _create_dtype(cls)

    def to_record(self) -> Self:
        """Return the same values as a NumPy record, which a kernel accepts as an argument.

        The static type is this class, so that mypy checks a kernel's field access, but the record has no methods of
        it. Every field must be a float, an int, a bool or a `Config`.
        """
        record = np.zeros(1, self.get_dtype())[0]
        for name, value in self:
            record[name] = value.to_record() if isinstance(value, Config) else value
        return cast(Self, record)


@cache
def _create_dtype(config_class: type[Config]) -> np.dtype[np.void]:
    return create_record_dtype(Record, **{name: field.annotation for name, field in config_class.model_fields.items()})
