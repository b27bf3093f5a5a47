"""Typed NumPy records: the fixed-size, mutable state that kernels and Python code share.

A subclass of `Record` declares its fields with annotations, and its instances are NumPy structured scalars:

    class Track(Record):
        x: float
        miss_count: int = scalar_field("u1")
        ranges_m: Array = array_field("f4", 48)

Kernels and Python code both access fields as attributes, which mypy checks. Methods are available only in Python.
"""

import inspect
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeAlias, TypeVar, cast, get_origin, overload

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
RecordType = TypeVar("RecordType")

if TYPE_CHECKING:

    class _StructuredScalar:
        """The part of `numpy.void` that records expose to the type checker."""

        dtype: np.dtype[np.void]

        def __getitem__(self, name: str) -> Any: ...  # noqa: ANN401
        def __setitem__(self, name: str, value: object) -> None: ...
        def item(self) -> tuple[Any, ...]: ...
        def copy(self) -> Self: ...
        def tobytes(self) -> bytes: ...

else:
    _StructuredScalar = np.void


class RecordArray(Protocol[RecordType]):
    """The static type of a NumPy array of records. An integer index selects a record, and a field name a column."""

    @property
    def dtype(self) -> np.dtype[np.void]: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[RecordType]: ...
    @overload
    def __getitem__(self, index: int | np.integer[Any] | tuple[int, int]) -> RecordType: ...
    @overload
    def __getitem__(self, index: str) -> Array: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> "RecordArray[RecordType]": ...
    def __setitem__(self, index: object, value: object) -> None: ...
    def __array__(self) -> Array: ...
    def copy(self) -> "RecordArray[RecordType]": ...
    def tolist(self) -> list[tuple[Any, ...]]: ...
    def __contains__(self, value: RecordType) -> bool: ...


def scalar_field(dtype: str) -> Any:  # noqa: ANN401
    """Declare a scalar field whose dtype is not the default for its annotation (`f8`, `i8` or `?`)."""
    return np.dtype(dtype)


def array_field(element_type: object, shape: int | tuple[int, ...]) -> Any:  # noqa: ANN401
    """Declare a fixed-size array field. `element_type` is a dtype or a `Record` class."""
    return np.dtype((_resolve_dtype(element_type), shape))


class _SlottedMeta(type):
    """Gives a class no instance dictionary, so that assigning to a misspelled field raises `AttributeError`."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> "_SlottedMeta":
        return super().__new__(cls, name, bases, {**namespace, "__slots__": ()})


class Record(_StructuredScalar, metaclass=_SlottedMeta):
    """Base class of typed records. Inherited fields come first, and all fields are aligned as in a C struct."""

    _field_dtypes: ClassVar[dict[str, np.dtype[Any]]] = {}
    _record_dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        cls._field_dtypes = dict(cls._field_dtypes)
        for name, annotation in inspect.get_annotations(cls).items():
            if hasattr(np.void, name):
                raise TypeError(f"{cls.__name__}.{name}: the name is an attribute of numpy.void; choose another")
            cls._field_dtypes[name] = _resolve_dtype(vars(cls).get(name, annotation))
            setattr(cls, name, property(itemgetter(name), _create_setter(name)))
        cls._record_dtype = np.dtype((cls, _create_aligned_layout(cls._field_dtypes)))

    @classmethod
    def get_dtype(cls) -> np.dtype[np.void]:
        """Return the structured dtype. The elements of an array with this dtype are instances of this class."""
        return cls._record_dtype

    @classmethod
    def create(cls) -> Self:
        """Return a new record whose fields are all zero."""
        return cls.create_array(1)[0]

    @classmethod
    def create_array(cls, length: int) -> RecordArray[Self]:
        """Return an array of `length` records whose fields are all zero."""
        return cast(RecordArray[Self], np.zeros(length, cls._record_dtype))

    def reset(self) -> None:
        """Set every field to zero, in place."""
        for name, dtype in self._field_dtypes.items():
            self[name] = np.zeros((), dtype.base)


def create_record_dtype(base_class: type[Record], **field_types: object) -> np.dtype[np.void]:
    """Return the dtype of a subclass of `base_class` whose layout is known only at run time.

    Args:
        base_class: The record class to extend.
        field_types: The dtype, `Record` class or `array_field` of each field. A field that `base_class` declares keeps
            its position and takes the new type. Other fields are appended.
    """
    namespace = {"__annotations__": field_types, "__module__": base_class.__module__}
    return cast(type[Record], _SlottedMeta(base_class.__name__, (base_class,), namespace)).get_dtype()


def _resolve_dtype(field_type: Any) -> np.dtype[Any]:  # noqa: ANN401
    """Convert a `Record` class, a `Config` class, a (type, shape) pair or a dtype-like value to a dtype."""
    if isinstance(field_type, tuple):
        return array_field(*field_type)
    if get_origin(field_type):
        raise TypeError(f"a record field has the generic type {field_type}; declare it with array_field")
    return field_type.get_dtype() if hasattr(field_type, "get_dtype") else np.dtype(field_type)


def _create_aligned_layout(field_dtypes: dict[str, np.dtype[Any]]) -> np.dtype[np.void]:
    """Lay fields out as in a C struct. NumPy reports an alignment of 1 for a dtype that is bound to a class."""
    plain_layout = _unbind_classes(np.dtype(list(field_dtypes.items())))
    offsets = [field[1] for field in (plain_layout.fields or {}).values()]
    formats = list(field_dtypes.values())
    layout: Any = {"names": list(field_dtypes), "formats": formats, "offsets": offsets}
    return np.dtype(layout | {"itemsize": plain_layout.itemsize}, align=True)


def _unbind_classes(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the aligned equivalent of `dtype` in which every nested record is a plain `numpy.void`."""
    if dtype.shape:
        return np.dtype((_unbind_classes(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(name, _unbind_classes(dtype[name])) for name in dtype.names], align=True)
    return dtype


def _create_setter(name: str) -> Callable[[Record, object], None]:
    def set_field(record: Record, value: object) -> None:
        record[name] = value

    return set_field
