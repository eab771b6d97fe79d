"""Ops give PyTorch's values and gradients, in f32 and f64, on every SIMD target."""

import subprocess
from math import inf, nan

import pytest
import torch
import torch.nn.functional as F
from common import BINARY
from safetensors.torch import load_file, save_file

APPLY_OP = BINARY.parent / "tests" / "apply_op"
TOLERANCES = {torch.float32: 2e-5, torch.float64: 1e-11}


@pytest.fixture
def check(tmp_path):
    """check(op, reference, tensors, *numbers) compares Headlight's op with reference(*tensors, *numbers)."""
    torch.manual_seed(0)

    def compare(op, reference, tensors, *numbers):
        for dtype, tolerance in TOLERANCES.items():
            inputs = [x.to(dtype, copy=True).requires_grad_() if x.is_floating_point() else x for x in tensors]
            output = reference(*inputs, *numbers)
            given = {str(i): x for i, x in enumerate(inputs)}
            expected = {"output": output}
            if output.requires_grad:
                given["upstream"] = torch.randn(output.shape, dtype=dtype)
                output.backward(given["upstream"])
                expected |= {str(i): x.grad for i, x in enumerate(inputs) if x.requires_grad}

            save_file({name: stored(x) for name, x in given.items()}, tmp_path / "in")
            command = [APPLY_OP, tmp_path / "in", tmp_path / "out", op, *(str(float(n)) for n in numbers)]
            subprocess.run(command, check=True)
            ours = load_file(tmp_path / "out")
            targets = {name.split("/")[0] for name in ours}
            assert targets
            for target in targets:
                for name, values in expected.items():
                    where = f"{op}{numbers} of {[list(x.shape) for x in inputs]} in {dtype}, {target}/{name}"
                    torch.testing.assert_close(
                        ours[f"{target}/{name}"],
                        stored(values),
                        rtol=tolerance,
                        atol=tolerance,
                        equal_nan=True,
                        msg=lambda text, where=where: f"{where}: {text}",
                    )

    return compare


def stored(x):
    return (x if x.is_floating_point() else x.int()).detach().contiguous().clone()


def tied(*shape):
    return torch.randint(-2, 3, shape).float()


def extremes():
    return torch.tensor([0, nan, -inf, 2, -0.0, 1, inf, 2, -1, 20, -30, 30, -200, 200, nan, 1e-9])


def cubes():
    """Reals, ties and zeros, integers, and an empty input along each axis that the tests use."""
    return [torch.randn(3, 5, 37), tied(3, 5, 7), tied(3, 5, 7).long(), torch.randn(3, 0, 7), torch.randn(3, 5, 0)]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("axis", [1, -1])
def test_sort_and_argsort(check, axis, descending):
    for x in [*cubes(), extremes()[None], tied(2, 3, 1000)]:
        check("sort", lambda x, a, d: x.sort(dim=a, descending=d, stable=True).values, [x], axis, descending)
        check("argsort", lambda x, a, d: x.argsort(dim=a, descending=d, stable=True), [x], axis, descending)


@pytest.mark.parametrize("largest", [False, True])
def test_topk(check, largest):
    for shape, k, axis in [((3, 1000), 32, -1), ((3, 9, 4), 2, 1), ((5, 7), 7, -1), ((5, 7), 0, 0), ((0, 7), 2, 1)]:
        x = torch.randn(shape)
        check("topk", lambda x, *rest: x.topk(*rest).values, [x], k, axis, largest)
        check("topk_indices", lambda x, *rest: x.topk(*rest).indices, [x], k, axis, largest)


@pytest.mark.parametrize("largest", [False, True])
def test_topk_with_ties(check, largest):
    """PyTorch leaves open which of equal elements it takes. Headlight takes those that a stable sort puts first."""

    def indices(x, k, axis, largest):
        return x.argsort(dim=axis, descending=largest, stable=True)[..., :k]

    def values(x, *rest):
        chosen = x.gather(-1, indices(x, *rest))
        torch.testing.assert_close(chosen, x.topk(*rest).values, equal_nan=True)
        return chosen

    for x in [tied(5, 7), tied(3, 1000), torch.zeros(50), extremes(), tied(4, 30).long()]:
        check("topk", values, [x], 4, -1, largest)
        check("topk_indices", indices, [x], 4, -1, largest)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_cumsum_and_cumprod(check, axis):
    for x in cubes():
        check("cumsum", torch.cumsum, [x], axis)
        check("cumprod", torch.cumprod, [x], axis)


def test_linear_scan(check):
    def stepwise(a, b, axis):
        a, b = torch.broadcast_tensors(a, b)
        h = [0]
        for factor, term in zip(a.unbind(axis), b.unbind(axis), strict=True):
            h.append(factor * h[-1] + term)
        return torch.stack(h[1:], axis)

    for axis in [0, 1, -1]:
        for a in [torch.rand(2, 9, 5), torch.rand(2, 9, 1), torch.rand(5), torch.rand(()), tied(2, 9, 5) / 2]:
            check("linear_scan", stepwise, [a, torch.randn(2, 9, 5)], axis)
    check("linear_scan", stepwise, [torch.rand(0, 3), torch.rand(0, 3)], 1)


def test_gather(check):
    def along(x, indices, axis):
        return torch.take_along_dim(x, indices, axis)

    for x, indices in [((2, 3, 5), (2, 7, 5)), ((2, 3, 5), (1, 7, 1)), ((1, 3, 5), (2, 7, 1)), ((2, 3, 5), (2, 0, 5))]:
        check("gather", along, [torch.randn(x), torch.randint(3, indices)], -2)


# x, the indices and the source. The indices go up to 3 along axis -2.
WRITES = [
    ((2, 4, 5), (2, 7, 5), (2, 7, 5)),
    ((3, 4, 5), (1, 2, 4), (1, 2, 4)),
    ((2, 4, 5), (2, 0, 5), (2, 0, 5)),
    ((0, 4, 5), (0, 2, 5), (0, 2, 5)),
]


def test_scatter_add_and_scatter_of_a_number(check):
    def add(x, indices, source, axis):
        return x.scatter_add(axis, indices, source)

    for x, indices, source in WRITES:
        tensors = [torch.randn(x), torch.randint(4, indices), torch.randn(source)]
        check("scatter_add", add, tensors, -2)
        check("scatter_number", lambda x, i, axis, value: x.scatter(axis, i, value), tensors[:2], -2, 2.5)
    check("scatter_add", add, [tied(3, 4).long(), torch.randint(4, (2, 6)), tied(3, 7).long()], 1)


def test_scatter(check):
    def write(x, indices, source, axis):
        return x.scatter(axis, indices, source)

    for x, _, _ in WRITES:
        distinct = torch.rand(x).argsort(-2)[:, :3]
        check("scatter", write, [torch.randn(x), distinct, torch.randn(distinct.shape)], -2)


def test_scatter_with_repeated_indices(check):
    """PyTorch has these values, but its manual says that its gradient is then wrong: it reaches lost writes too."""

    def write_in_turn(x, indices, source, axis):
        result = x
        for turn in range(indices.size(axis)):
            result = result.scatter(axis, indices.narrow(axis, turn, 1), source.narrow(axis, turn, 1))
        assert result.equal(x.scatter(axis, indices, source))
        return result

    for x, indices, source in WRITES[:2]:
        check("scatter", write_in_turn, [torch.randn(x), torch.randint(4, indices), torch.randn(source)], -2)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_index_select_and_index_add(check, axis):
    for x in [torch.randn(3, 4, 70), tied(3, 4, 5).long()]:
        for count in [9, 0]:
            indices = torch.randint(3, (count,))
            source = x.index_select(axis, indices) * 2
            check("index_select", lambda x, i, axis: x.index_select(axis, i), [x, indices], axis)
            check("index_add", lambda x, i, s, axis: x.index_add(axis, i, s), [x, indices, source], axis)


@pytest.mark.parametrize("width", [1, 70])
def test_embedding_sum(check, width):
    def bags(table, indices, weights):
        return torch.nn.functional.embedding_bag(indices, table, per_sample_weights=weights, mode="sum")

    check("embedding_sum", bags, [torch.randn(5, width), torch.randint(5, (6, 4)), torch.randn(6, 4)])


def test_nonzero_and_one_hot(check):
    for x in [*cubes(), extremes(), torch.zeros(2, 3), torch.tensor(1.0), torch.tensor(0.0)]:
        check("nonzero", torch.nonzero, [x])
    for shape, classes in [((3, 7), 9), ((3, 7), -1), ((), 5), ((0, 2), 5)]:
        check("one_hot", F.one_hot, [torch.randint(5, shape)], classes)


@pytest.mark.parametrize("diagonal", [0, 2, -1, 100, -100])
def test_tril_and_triu(check, diagonal):
    for x in [*cubes(), extremes().reshape(4, 4)]:
        check("tril", torch.tril, [x], diagonal)
        check("triu", torch.triu, [x], diagonal)


def test_flip_and_roll(check):
    for x in cubes():
        check("flip", lambda x, axis: x.flip(axis), [x], -2)
        check("flip_two", lambda x, *axes: x.flip(axes), [x], 0, -1)
        check("roll_flat", torch.roll, [x], 11)
        for shift, axis in [(2, 1), (-40, -1), (0, 0)]:
            check("roll", torch.roll, [x], shift, axis)


def test_pad(check):
    def constant(x, value, *widths):
        return F.pad(x, widths, value=value)

    for x in cubes():
        check("pad", constant, [x], 0, 2, 3)
        check("pad", constant, [x], -4, 0, 1, 2, 0, -1, 1)
    for widths in [(-2, 3), (-2, -3), (-7, 2)]:
        check("pad", constant, [torch.randn(3, 7)], -inf, *widths)


def test_functions_of_each_element(check):
    for x in [torch.randn(3, 37) * 5, tied(19), extremes(), torch.randn(0, 3), torch.randn(())]:
        check("sign", torch.sign, [x])
        check("log_sigmoid", F.logsigmoid, [x])
        for bounds in [(-1, 2), (0, inf), (-inf, 1), (1, 1), (2, 1)]:
            check("clamp", torch.clamp, [x], *bounds)
        for beta, threshold in [(1, 20), (2, 2), (-0.5, 20)]:
            check("softplus", F.softplus, [x], beta, threshold)
        # At NaN, PyTorch's slope is 1 or NaN according to where in the tensor it lies.
        check("elu", F.elu, [x.nan_to_num(0, inf, -inf)], 1.5)
    check("sign", torch.sign, [tied(19).long()])
    check("clamp", torch.clamp, [tied(19).long()], -1, 1)


def test_logsumexp(check):
    masked = torch.tensor([[[-inf, 3, 1], [1000, 1000, -inf], [nan, 0, 1]]])
    for x in [torch.randn(3, 5, 37) * 5, tied(3, 5, 7), torch.randn(3, 0, 7), torch.randn(3, 5, 0)]:
        for axis, keep in [(0, False), (1, True), (-1, False)]:
            check("logsumexp", torch.logsumexp, [x], axis, keep)
    check("logsumexp", torch.logsumexp, [masked], -1, False)


def test_logsumexp_of_a_masked_row(check):
    """PyTorch has the same -inf, but its gradient there is NaN where Headlight's is 0."""

    def without_nan(x, axis, keep):
        x.register_hook(lambda gradient: gradient.nan_to_num(0))
        return x.logsumexp(axis, keep)

    check("logsumexp", without_nan, [torch.tensor([[-inf, -inf], [0, 1]])], -1, False)


def test_where_with_numbers(check):
    for shape in [(3, 7), (0, 7)]:
        condition = torch.randint(2, shape)
        x = torch.randn(7)
        check("where_number_first", lambda c, x, n: torch.where(c.bool(), n, x), [condition, x], -inf)
        check("where_number_last", lambda c, x, n: torch.where(c.bool(), x, n), [condition, x], 2.5)
        check("where_numbers", lambda c, a, b: torch.where(c.bool(), a, b), [condition], 0.0, -inf)


@pytest.mark.parametrize("smoothing", [0, 0.1, 1])
def test_cross_entropy(check, smoothing):
    def loss(reduction):
        return lambda x, t, s: F.cross_entropy(x, t, ignore_index=-1, reduction=reduction, label_smoothing=s)

    logits = torch.randn(9, 37) * 3
    classes = torch.randint(37, (9,))
    some_ignored = classes.where(torch.arange(9) % 3 != 0, -1)
    for targets in [classes, some_ignored, torch.randn(9, 37).softmax(-1), F.one_hot(classes, 37).float()]:
        check("cross_entropy", loss("mean"), [logits, targets], smoothing)
        check("cross_entropy_per_target", loss("none"), [logits, targets], smoothing)
        check("cross_entropy_per_target", loss("none"), [logits[:0], targets[:0]], smoothing)
    check("cross_entropy_per_target", loss("none"), [logits, torch.full((9,), -1)], smoothing)


@pytest.mark.parametrize("causal", [False, True])
def test_conv1d(check, causal):
    def convolve(x, weight, *rest):
        *bias, stride, padding, dilation, groups, causal = rest
        if causal:
            x = F.pad(x, ((weight.size(-1) - 1) * dilation, 0))
        return F.conv1d(x, weight, *bias, stride=stride, padding=padding, dilation=dilation, groups=groups)

    for shape, weight, stride, padding, dilation, groups in [
        ((2, 3, 11), (5, 3, 4), 1, 0, 1, 1),
        ((3, 11), (5, 3, 1), 2, 1, 1, 1),
        ((2, 6, 11), (8, 3, 5), 3, 4, 2, 2),
        ((2, 19, 11), (19, 1, 4), 1, 3, 1, 19),
        ((2, 19, 11), (19, 1, 3), 2, 0, 3, 19),
        ((2, 3, 11), (6, 1, 4), 1, 2, 1, 3),
        ((2, 3, 4), (5, 3, 4), 5, 0, 1, 1),
        ((0, 3, 11), (5, 3, 4), 1, 0, 1, 1),
    ]:
        tensors = [torch.randn(shape), torch.randn(weight), torch.randn(weight[0])]
        numbers = (stride, 0 if causal else padding, dilation, groups, causal)
        check("conv1d", convolve, tensors, *numbers)
        check("conv1d", convolve, tensors[:2], *numbers)
