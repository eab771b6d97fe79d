"""The tape, ops written in Python, and optimizers."""

import headlight as hl
import numpy as np
import pytest


def leaf(*shape):
    return hl.tensor(np.random.default_rng(0).normal(size=shape), requires_grad=True)


def test_backward_grad_and_hessian():
    x = leaf(3)
    with hl.Tape() as tape:
        loss = hl.sum(x**3)
        (curvature,) = hl.hessian_vector_product(loss, [x], [hl.ones(3, hl.f64)])
        assert x.grad is None
        tape.backward(loss)
    np.testing.assert_allclose(x.grad, 3 * np.asarray(x) ** 2)
    np.testing.assert_allclose(curvature, 6 * np.asarray(x))
    x.grad = None
    assert x.grad is None and not hl.Tape.recording()


def test_an_op_in_numpy_with_several_inputs_and_outputs():
    @hl.custom_op
    def polar(radius, turn, angle):
        r, a = np.asarray(radius), np.asarray(angle) * turn

        def backward(dx, dy):
            return dx * np.cos(a) + dy * np.sin(a), (dy * np.cos(a) - dx * np.sin(a)) * r * turn

        return (r * np.cos(a), r * np.sin(a)), backward

    assert hl.gradcheck(lambda r, a: hl.stack(polar(r, 2.0, a)), [leaf(4), leaf(4)])
    with hl.Tape(), pytest.raises(hl.InputError, match="positional"):
        polar(leaf(4), 1, angle=leaf(4))


def test_a_wrong_or_missing_gradient_is_found():
    assert not hl.gradcheck(hl.custom_op(lambda x: (x * x, lambda upstream: upstream * x)), [leaf(3)])
    with hl.Tape() as tape, pytest.raises(hl.Error, match="gave input 0 no gradient"):
        tape.backward(hl.custom_op(lambda x: (x.sum(), lambda upstream: None))(leaf(3)))


def test_a_second_derivative_needs_the_promise():
    def softplus(x):
        return hl.log(1 + hl.exp(x)), lambda upstream: upstream * hl.sigmoid(x)

    assert hl.gradgradcheck(hl.custom_op(softplus, differentiable=True), [leaf(3)])
    with pytest.raises(hl.Error, match="softplus"):
        hl.gradgradcheck(hl.custom_op(softplus), [leaf(3)])


@pytest.mark.parametrize(
    "make",
    [
        lambda w: hl.optim.SGD([w], 0.1, momentum=0.5),
        lambda w: hl.optim.Adam([w], 0.1),
        lambda w: hl.optim.AdamW([hl.optim.ParameterGroup([w], lr=0.1)], 0),
        lambda w: hl.optim.Muon([w], [], 0.1),
    ],
)
def test_optimizers_descend(make):
    w = hl.nn.Parameter(np.full((2, 2), 2.0))
    optimizer, schedule = make(w), hl.optim.Schedule(2, decay="cosine", decay_end=150)
    for step in range(150):
        with hl.Tape() as tape:
            tape.backward(hl.sum(w * w))
        optimizer.step(lr_factor=schedule.factor(step), max_norm=10)
        optimizer.zero_grad()
    assert abs(w).max() < 0.5
    assert optimizer.state_dict()["0.steps"].item() == 150


def test_a_gradient_that_is_not_finite_changes_no_weight():
    w = hl.nn.Parameter([1.0])
    w.grad = [np.nan]
    with pytest.raises(hl.NonFiniteError):
        hl.optim.Adam([w]).step()
    assert w.item() == 1


def test_scopes_end_with_their_block_and_not_with_their_object():
    with hl.RandomScope(3) as kept:
        first = hl.randn(4)
    with hl.RandomScope(3):
        assert (hl.randn(4) == first).all()
    assert not (hl.randn(4) == first).any() and kept is not None
    with hl.Tape(), hl.LossTerms() as terms:
        hl.add_loss("extra", hl.sum(hl.ones(2)))
        assert (terms.added_to(hl.ones(())).item(), terms.values()) == (3, {"extra": 2})
        with hl.NoTape():
            assert not hl.Tape.recording()
        assert hl.Tape.recording()
