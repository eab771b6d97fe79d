"""The bindings pass their arguments on as NumPy would read them. The C++ tests cover the ops themselves."""

import operator
import re
from pathlib import Path

import headlight as hl
import numpy as np
import pytest

A = np.random.default_rng(0).normal(size=(2, 3, 4))


def test_every_public_op_is_bound():
    headers = "ops attention indexing losses nonlinearities positions sequences sorting grad terms"
    folder = Path(__file__).parents[2] / "autograd"
    text = "".join(
        re.sub(r"namespace detail {.*?\n}", "", (folder / f"{name}.h").read_text(), flags=re.DOTALL)
        for name in headers.split()
    )
    names = set(re.findall(r"^(?:Tensor|Sorted|Index|void|std::\S+.*?>) (\w+)\(", text, re.MULTILINE))
    assert len(names) > 70
    assert names <= set(hl.__all__)


def test_every_public_name_has_a_docstring():
    for module in hl, hl.nn, hl.optim:
        for name in set(module.__all__) - {"f32", "f64", "i32"}:
            text = getattr(module, name).__doc__ or ""
            assert re.sub(rf"^{name}\(.*", "", text).strip(), name


def random_index(rng):
    def part(size):
        return [
            int(rng.integers(-size, size)),
            slice(*(None if rng.random() < 0.3 else int(each) for each in rng.integers(-5, 6, 2))),
            slice(None, None, int(rng.choice([-2, -1, 2]))),
            rng.integers(-size, size, 2).tolist(),
            rng.integers(0, size, (2, 1)),
            np.arange(size) < 2,
        ][rng.integers(6)]

    count = rng.integers(4)
    from_end = rng.random() < 0.3
    parts = [part(size) for size in (A.shape[3 - count :] if from_end else A.shape[:count])]
    if rng.random() < 0.3:
        parts.insert(rng.integers(len(parts) + 1), None)
    return (..., *parts) if from_end else tuple(parts)


def test_indexing_reads_writes_and_differentiates_as_numpy_does():
    rng = np.random.default_rng(1)
    for _ in range(300):
        index = random_index(rng)
        x = hl.tensor(A, requires_grad=True)
        with hl.Tape():
            chosen = x[index]
            (gradient,) = hl.grad(chosen.sum(), [x])
        assert chosen.shape == A[index].shape, index
        np.testing.assert_array_equal(chosen, A[index])
        uses = np.zeros_like(A)
        np.add.at(uses, index, 1)
        np.testing.assert_array_equal(gradient, uses)

        written = A.copy()
        x[index] = written[index] = rng.normal()
        np.testing.assert_array_equal(x, written)


def test_a_comparison_indexes_as_a_mask_and_an_integer_tensor_as_places():
    x = hl.tensor(A)
    np.testing.assert_array_equal(x[(x > 0) & ~(x > 1)], A[(A > 0) & ~(A > 1)])
    np.testing.assert_array_equal(x[(x < 0)[:, 0, 0]], A[(A < 0)[:, 0, 0]])
    np.testing.assert_array_equal(x[0].T[(x[0] > 0).T], A[0].T[(A[0] > 0).T])
    np.testing.assert_array_equal(x[0][hl.tril(x[0] > 0)], A[0][np.tril(A[0] > 0)])
    np.testing.assert_array_equal(x[hl.tensor([1, 0])], A[[1, 0]])
    assert (x == x).all() and not (x != x).any() and x != None  # noqa: PLR0124


@pytest.mark.parametrize("index", [2, (0, 0, -5), (0, 0, 0, 0), (..., ...), [5], 1.5, "a"])
def test_a_bad_index_is_an_index_error(index):
    with pytest.raises(IndexError):
        hl.tensor(A)[index]


@pytest.mark.parametrize("op", ["add", "sub", "mul", "truediv", "lt", "le", "gt", "ge", "eq", "ne"])
@pytest.mark.parametrize("left", [A, np.arange(1, 5)])
@pytest.mark.parametrize("right", [2, 2.5, np.float32(2), np.array([1, 2, 4, 8]), A[0, 0], [1.0, 2.0, 3.0, 4.0]])
def test_operators(op, left, right):
    apply = getattr(operator, op)
    for ours, theirs in [
        (apply(hl.tensor(left), right), apply(left, right)),
        (apply(right, hl.tensor(left)), apply(right, left)),
    ]:
        assert isinstance(ours, hl.Tensor)
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


@pytest.mark.parametrize(
    "expression",
    [
        "-x", "abs(x)", "x ** 2", "2 ** x", "x.T", "x.mT", "x @ x[0].T", "x[0, 0] @ x.mT", "x @ x[0, 0]", "x * (x > 0)",
        "x.sum()", "x.sum(1)", "x.sum((0, -1))", "x.mean((2, 0), keepdims=True)", "x.max(keepdims=True)", "x.min(-2)",
        "x.argmax()", "x.argmax(1)", "x.cumsum(1)", "x.cumprod(0)", "x.reshape(4, -1)", "x.reshape((24,))",
        "(x > 0).mean()", "x.argsort(1)", "m.where(x > 0, x, 0)", "m.where(x > 0, 1.5, x)", "m.where(x > 0, 1, -1.5)",
        "m.maximum(x, 0)", "m.minimum(0.5, x)", "m.flip(x, (0, 2))", "m.roll(x, 2, 1)", "m.tril(x, 1)", "m.triu(x)",
        "m.stack([x, x * 2], 1)", "m.concat([x, x[:1]])", "m.split(x, 2, 2)[1]", "m.broadcast_to(x, (2, 2, 3, 4))",
        "x[:1, :, :1].squeeze()", "x[:1, :, :1].squeeze(-1)", "x.astype('int32')",
        "m.sign(x)", "m.tanh(x)", "m.stack(list(x))",
    ],
)  # fmt: skip
def test_expression(expression):
    ours, theirs = eval(expression, {"x": hl.tensor(A), "m": hl}), eval(expression, {"x": A, "m": np})
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs)


def test_options_reach_their_ops():
    q, k, v = (hl.randn((1, 5, 2, 4)) for _ in range(3))
    options = {"window": 2, "cap": 1.5, "scale": 0.3, "padding": [[1, 1, 1, 0, 1]], "bias": hl.randn((5, 5))}
    composed = hl.attend(hl.attention_scores(q, k, **options).softmax(), v)
    np.testing.assert_allclose(hl.attention(q, k, v, **options), composed, atol=1e-5)
    for key in options:
        assert not np.allclose(
            hl.attention(q, k, v, **{**options, key: None if key in ("padding", "bias") else 0}), composed
        )
    np.testing.assert_allclose(hl.rotary(q, first_position=2), hl.rotary(q, [[2, 3, 4, 5, 6]]), atol=1e-6)
    assert hl.conv1d([[1.0, 2, 3, 4]], [[[1.0, 10]]], dilation=2, causal=True).tolist() == [[10, 20, 31, 42]]
    assert hl.scatter(hl.zeros((1, 3)), 1, [[2]], 7).tolist() == [[0, 0, 7]]
    assert [each.tolist() for each in hl.topk([3.0, 1, 2], 2, largest=False)] == [[1, 2], [1, 2]]
    assert hl.clamp([1.0, 5], max=2).tolist() == [1, 2]


def test_augmented_assignment_writes_in_place():
    w = hl.tensor([1.0, 2.0], requires_grad=True)
    view = w[:1]
    view *= 0
    w -= 0.25
    assert w.tolist() == [-0.25, 1.75] and view.item() == -0.25


def test_augmented_assignment_on_a_tape_has_its_gradient_or_is_refused():
    w = hl.tensor([1.0, 2.0], requires_grad=True)
    with hl.Tape() as tape:
        total = alias = hl.zeros(2)
        total += w
        total *= w
        for target in w, total[:1], (shared := hl.zeros(2))[:1]:
            with pytest.raises(hl.InputError, match="in place while a tape records"):
                target += w[0]
        tape.backward(alias.sum())
    assert w.grad.tolist() == [2, 4] and shared.tolist() == [0, 0]


def test_a_comparison_of_scalars_prints_and_converts():
    is_less = hl.tensor(1.0) < 2
    assert is_less.tolist() is True and np.asarray(is_less).shape == () and "True" in repr(is_less)


def test_integers_that_could_be_a_mask_are_refused_as_an_index():
    x = hl.tensor(A)
    both = (x > 0) * (x < 1)
    with pytest.raises(hl.InputError, match="index != 0"):
        x[both]
    np.testing.assert_array_equal(x[(A < 1) & (x > 0)], x[both != 0])
    np.testing.assert_array_equal(x[(x > 1).any(2)], A[(A > 1).any(2)])
    with pytest.raises(TypeError, match="take masks"):
        ~hl.arange(3)
