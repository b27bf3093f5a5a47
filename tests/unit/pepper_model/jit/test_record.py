import numpy as np
import pytest
from pepper_model.jit.kernel import kernel
from pepper_model.jit.record import Array, Record, RecordArray, array_field, create_record_dtype, scalar_field


class Sample(Record):
    value: float
    miss_count: int = scalar_field("u1")


class Buffer(Record):
    count: int
    is_full: bool
    latest: Sample
    weights: Array = array_field("f4", 3)
    samples: RecordArray[Sample] = array_field(Sample, 3)

    def get_values(self):
        return self.samples["value"][: self.count]


@kernel
def append_sample(buffer, value):
    buffer.samples[buffer.count].value = value
    buffer.latest.value = value
    buffer.count += 1
    buffer.is_full = buffer.count == len(buffer.samples)


def test_record_annotations_give_an_aligned_layout():
    assert Sample.get_dtype().itemsize == 16
    assert [Sample.get_dtype()[name] for name in ("value", "miss_count")] == [np.float64, np.uint8]


def test_record_kernel_writes_are_visible_as_attributes():
    buffer = Buffer.create()
    append_sample(buffer, 2.5)
    assert buffer.get_values().tolist() == [2.5]
    assert buffer.latest.value == 2.5


def test_record_kernel_as_plain_python_gives_the_same_bytes():
    compiled = Buffer.create()
    interpreted = Buffer.create()
    append_sample(compiled, 2.5)
    getattr(append_sample, "py_func", append_sample)(interpreted, 2.5)
    assert interpreted.tobytes() == compiled.tobytes()


def test_record_attribute_assignment_writes_to_the_parent_array():
    buffers = Buffer.create_array(2)
    buffers[1].samples[2].value = 4.0
    assert buffers["samples"]["value"].tolist() == [[0.0, 0.0, 0.0], [0.0, 0.0, 4.0]]


def test_record_assignment_to_an_unknown_field_raises():
    with pytest.raises(AttributeError):
        Sample.create().valeu = 1.0


def test_record_reset_zeroes_nested_fields():
    buffer = Buffer.create()
    append_sample(buffer, 2.5)
    buffer.reset()
    assert buffer.count == 0
    assert not buffer.samples["value"].any()


def test_record_field_named_like_a_numpy_attribute_is_rejected():
    with pytest.raises(TypeError, match=r"Record\.size"):
        create_record_dtype(Record, size=float)


def test_record_array_field_without_a_shape_is_rejected():
    with pytest.raises(TypeError, match="array_field"):
        create_record_dtype(Record, weights=Array)


def test_create_record_dtype_resizes_a_field_and_keeps_methods():
    buffer = np.zeros(1, create_record_dtype(Buffer, samples=array_field(Sample, 5), time_s=float))[0]
    append_sample(buffer, 1.5)
    assert len(buffer.samples) == 5
    assert buffer.dtype.names[-2:] == ("samples", "time_s")
    assert buffer.get_values().tolist() == [1.5]
