"""Tensors to and from arrays."""

import gc
import pickle

import headlight as hl
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (1.5, hl.f32), ([1.0, 2], hl.f32), (np.ones(2, np.float16), hl.f32), (np.ones(2), hl.f64), (3, hl.i32),
        (np.ones(2, np.int64), hl.i32), (np.ones(2, np.uint8), hl.i32), ([True], hl.i32), (np.ones(2, ">f4"), hl.f32),
    ],
)  # fmt: skip
def test_dtype_rules(values, dtype):
    assert hl.tensor(values).dtype == dtype
    np.testing.assert_array_equal(hl.tensor(values), values)


def test_an_array_argument_is_f32_and_an_operand_takes_its_tensor_dtype():
    assert hl.exp(np.ones(2)).dtype == hl.f32
    assert (hl.ones(2) * np.ones(2)).dtype == hl.f32
    assert (np.full(2, 1e-50) * hl.ones(2, hl.f64)).tolist() == [1e-50] * 2
    assert hl.zeros(1, np.float64).dtype == hl.zeros(1, "f64").dtype == hl.f64


@pytest.mark.parametrize("values", [[2**31], [-(2**31) - 1], np.array([2**32], np.uint64), [2**70]])
def test_integers_are_range_checked(values):
    with pytest.raises(hl.InputError, match="fit i32"):
        hl.tensor(values)
    with pytest.raises(hl.InputError, match="fit i32"):
        hl.embedding(hl.ones((2, 2)), values)


def test_tensor_copies_and_the_others_share():
    array = np.zeros((3, 4), np.float32)
    copied, shared, strided = hl.tensor(array), hl.from_numpy(array), hl.from_dlpack(array[::2, 1:].T)
    array[2, 1] = 5
    assert (copied[2, 1].item(), shared[2, 1].item(), strided[0, 1].item()) == (0, 5, 5)
    shared[0] = 7
    assert array[0].tolist() == [7] * 4
    for view in np.asarray(copied.T), copied.numpy(), np.from_dlpack(copied):
        assert np.shares_memory(view, np.asarray(copied))
    assert not np.shares_memory(np.array(copied), np.asarray(copied))


@pytest.mark.parametrize("array", [np.zeros(3, np.int64), np.zeros(3, np.float32)[::-1], np.zeros(3, ">f4")])
def test_an_array_that_cannot_be_shared_is_refused(array):
    with pytest.raises(hl.InputError, match=r"hl.tensor\(\) copies"):
        hl.from_numpy(array)


def test_a_write_that_would_be_lost_is_refused():
    array = np.zeros(4, np.float32)
    array.flags.writeable = False
    for target in hl.from_numpy(array), hl.reshape(np.zeros(4, np.int64), 4), hl.zeros(8)[::2]:
        with pytest.raises(hl.InputError, match="read-only"):
            target[0] = 1
        assert not np.asarray(target).flags.writeable
    assert not np.asarray(hl.ones(1).broadcast_to(3)).flags.writeable


def test_shared_memory_outlives_its_first_owner():
    array = np.asarray(hl.full(1000, 3.0))
    tensor = hl.from_numpy(np.full(1000, 4, np.float32))
    gc.collect()
    clutter = [hl.zeros(1000) for _ in range(8)], [np.zeros(1000, np.float32) for _ in range(8)]
    assert (array.sum(), tensor.sum().item(), len(clutter)) == (3000, 4000, 2)


def test_assigning_overlapping_arrays_reads_before_it_writes():
    array = np.arange(5000, dtype=np.float32)
    hl.from_numpy(array[1:]).assign(hl.from_numpy(array[:-1]))
    np.testing.assert_array_equal(array[1:], np.arange(4999))


@pytest.mark.parametrize("when", ["borrowed", "lent before", "lent after"])
def test_a_write_through_an_array_makes_backward_raise(when):
    array = np.ones(3, np.float32)
    x = hl.from_numpy(array) if when == "borrowed" else hl.ones(3)
    if when == "lent before":
        array = np.asarray(x)
    w = hl.tensor([1.0, 2.0, 3.0], requires_grad=True)
    with hl.Tape() as tape:
        loss = hl.sum(w * x)
        (np.asarray(x) if when == "lent after" else array)[0] = 9
        with pytest.raises(hl.Error, match="written to after it was recorded"):
            tape.backward(loss)


def test_an_array_may_be_filled_again_between_steps():
    buffer = np.zeros((2, 3), np.float32)
    x, w = hl.from_numpy(buffer), hl.tensor(np.ones(3, np.float32), requires_grad=True)
    for step in 1, 2:
        buffer[:] = step
        with hl.Tape() as tape:
            tape.backward(hl.sum(w * x[0] + w * x[1]))
    assert w.grad.tolist() == [6] * 3


def test_no_kernel_reuses_shared_memory():
    w = hl.tensor(np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4), requires_grad=True)
    upstream = np.full((3, 4), 2, np.float32)
    for op in hl.gelu, hl.softmax, hl.layer_norm, lambda x: x + x, lambda x: x:
        for _ in range(2):  # the second adds to the first's gradient
            with hl.Tape() as tape:
                tape.backward(op(w * 1), hl.from_numpy(upstream))
    with hl.Tape() as tape:
        logits = w * 3
        kept = np.asarray(logits.detach())
        tape.backward(hl.cross_entropy(logits, [0, 1, 2]))
    assert (upstream == 2).all()
    np.testing.assert_array_equal(kept, np.asarray(w) * 3)


def test_cutting_a_gradient_through_numpy_warns():
    w = hl.tensor([1.0], requires_grad=True)
    with hl.Tape(), pytest.warns(hl.HeadlightWarning, match="no gradient flows") as caught:
        np.exp(w * 2)
    assert caught[0].filename == __file__
    with hl.Tape(), pytest.warns(hl.HeadlightWarning, match="used as a number"):
        hl.clamp([2.0], max=w[0])


def test_numpy_functions_take_tensors():
    x = hl.tensor([[1.0, 4.0], [2.0, 3.0]])
    assert (np.mean(x), np.argmax(x), np.concatenate([x, x]).shape) == (2.5, 1, (4, 2))
    assert np.asarray(x > 2).dtype == bool


def test_repr_format_and_pickle():
    x = hl.tensor(np.array([[1, 2.5]]), requires_grad=True)
    assert repr(x) == "tensor([[1. , 2.5]], dtype=hl.f64, requires_grad=True)"
    assert "shape=(100, 100)" in repr(hl.zeros((100, 100)))
    assert f"{x.sum():.2f}" == "3.50"
    assert repr(pickle.loads(pickle.dumps(x))) == repr(x)
