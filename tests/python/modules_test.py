"""Modules, hooks and their lifetimes."""

import gc
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import headlight as hl
import numpy as np
import pytest

TOKENS = [[1, 2, 3, 4, 2]]


class Net(hl.nn.Layer):
    def __init__(self):
        super().__init__()
        self.gain = hl.nn.Parameter(np.ones(4), "gain")
        self.layers = [hl.nn.Linear(4, 4, bias=True), hl.nn.LayerNorm(4)]
        self.hook_out = hl.nn.HookPoint()
        self.register_buffer("calls", 0)
        self.note = "plain"

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return self.hook_out(x * self.gain)


def test_assignment_registers():
    net = Net()
    names = ["gain", "layers.0.weight", "layers.0.bias", "layers.1.weight", "layers.1.bias", "calls"]
    assert list(net.state_dict()) == names
    assert net.hook_names()[-1] == "hook_out" and "layers.0.weight  (4, 4)" in repr(net)
    other = Net()
    other.load_state_dict({name: np.asarray(each) for name, each in net.state_dict().items()})
    x = hl.randn((2, 3, 4))
    assert (other(x) == net(x)).all()
    assert hl.nn.check_module(Net, x) == []
    net.gain *= 2
    for name, value in ("gain", hl.ones(4)), ("layers", Net()):
        with pytest.raises(hl.InputError, match="registered already"):
            setattr(net, name, value)
    with pytest.raises(hl.InputError, match="cannot hold itself"):
        net.layers[0].parent = net


def test_lists_and_dicts_register_as_they_are_when_init_ends():
    class Held(hl.nn.Module):
        def __init__(self):
            super().__init__()
            self.steps = []
            self.steps += [hl.nn.Linear(1, 1), hl.relu]
            self.steps.append([hl.nn.Parameter([1.0])])
            self.by_name = {"a": hl.nn.Linear(1, 1), "hook_b": hl.nn.HookPoint()}
            self._unregistered = [hl.nn.Linear(1, 1)]

    held = Held()
    assert set(held.named_parameters()) == {"steps.0.weight", "steps.2.0", "by_name.a.weight"}
    assert held.hook_names() == ["by_name.hook_b"]


def test_a_layer_that_adds_in_place_computes_the_same_in_any_mode(config):
    class Adding(hl.nn.Layer):
        def __init__(self, config):
            super().__init__()
            self.hook_mid = hl.nn.HookPoint()
            self.register_buffer("calls", 0)

        def __call__(self, x):
            self.calls += 1
            x *= 2
            x = self.hook_mid(x)
            x += 1
            return x

    hl.nn.register_feed_forward("adding", Adding)
    model = hl.nn.Transformer(config.replace(feed_forward="adding", norm="none"))
    with hl.Tape():
        on_tape = model(TOKENS)
    seen = []
    model.blocks[0].mlp.observe("hook_mid", seen.append)
    logits, cache = model.run_with_cache(TOKENS)
    assert (logits == on_tape).all() and (seen[0] == 2 * cache["resid_mid", 0]).all()
    model.reset_hooks()
    model(TOKENS)
    assert len(seen) == 1 and model.state_dict()["blocks.0.mlp.calls"].item() == 3


def test_a_cache_is_its_own_passs_alone(config):
    model = hl.nn.Transformer(config.replace(positions="learned"))
    with ThreadPoolExecutor(4) as pool:
        caches = list(pool.map(lambda row: model.run_with_cache([row % 11])[1], range(60)))
    assert all(
        (cache["hook_embed"][0, 0] == model.embedding_matrix[row % 11]).all() for row, cache in enumerate(caches)
    )
    assert not np.shares_memory(caches[0]["hook_pos_embed"], model.pos_embed.weight)


def test_generation_shows_a_hook_every_position(model):
    lengths = []
    with model.observe("hook_embed", lambda x: lengths.append(x.shape[1])):
        model.generate([1, 2], max_tokens=3)
    assert lengths[-3:] == [2, 3, 4]


def test_saving_what_a_file_cannot_hold_warns_or_is_refused(model):
    model.blocks[0].attn.change_output(lambda z: z * 0)
    with pytest.warns(hl.HeadlightWarning, match="gives other logits"):
        model.save("changed.h5")
    model.probe = hl.nn.Linear(2, 2)
    with pytest.raises(hl.InputError, match="21 parameters"):
        model.save("probed.h5")
    assert model.training and not Path("probed.h5").exists()


def test_check_module_finds_a_leak():
    class Leaky(hl.nn.Layer):
        def forward(self, x):
            return x + x.mean(1, keepdims=True)

    assert "later position" in " ".join(hl.nn.check_module(Leaky, hl.randn((2, 3, 4))))


def test_a_stock_model_has_its_parts_as_attributes(model):
    attention = model.blocks[1].attn
    assert isinstance(attention, hl.nn.MultiHeadAttention) and attention.w_o(1).shape == (4, 8)
    assert attention.qkv.weight.is_same(model.named_parameters()["blocks.1.attn.qkv.weight"])
    assert attention.qkv.bias is None and "ln_final" in dir(model)
    for tokens in np.array(TOKENS), hl.tensor(TOKENS), TOKENS[0]:
        assert (model(tokens) == model.logits(model.residual(TOKENS))).all()
    with pytest.raises(hl.InputError, match="registered already"):
        model.ln_final = hl.nn.RMSNorm(8)


def test_a_part_keeps_its_model_alive(config):
    attention = hl.nn.Transformer(config).blocks[0].attn
    gc.collect()
    assert attention(hl.ones((1, 2, 8))).shape == (1, 2, 8)


def test_the_cache_changes_nothing_and_is_read_only(model):
    logits, cache = model.run_with_cache(TOKENS)
    assert (logits == model(TOKENS)).all() and set(cache) == {
        each for each in model.hook_names() if "result" not in each
    }
    assert cache["pattern", 1] is cache["pattern", -1] is cache["blocks.1.attn.hook_pattern"]
    assert not any(np.asarray(each).flags.writeable for each in cache.values())
    assert list(model.run_with_cache(TOKENS, names="blocks.*.hook_z")[1]) == [f"blocks.{i}.attn.hook_z" for i in (0, 1)]
    with pytest.raises(KeyError, match="several"):
        cache["pattern"]


def test_an_editor_may_return_a_tensor_or_an_array_or_write_in_place(model):
    def in_place(z):
        z[:] = 0

    def scaled(z):
        z *= 0

    plain = model(TOKENS)
    results = []
    for editor in lambda z: z * 0, lambda z: np.zeros(z.shape), in_place, scaled, lambda z, name, scale=0: z * scale:
        with model.edit("blocks.0.attn.hook_z", editor):
            results.append(model(TOKENS))
    assert all((each == results[0]).all() for each in results) and not (results[0] == plain).all()
    assert (model(TOKENS) == plain).all()


def test_an_editor_cannot_spoil_an_earlier_value(model):
    _, before = model.run_with_cache(TOKENS)
    with model.edit("blocks.1.hook_resid_pre", lambda x: x.fill(0)):
        _, after = model.run_with_cache(TOKENS)
    assert (after["blocks.0.hook_resid_post"] == before["blocks.0.hook_resid_post"]).all()


def test_a_hook_stays_until_it_is_removed(model):
    seen = []
    hook = model.observe("hook_embed", seen.append)
    model.blocks[0].observe("hook_resid_pre", seen.append)  # not kept
    gc.collect()
    model(TOKENS)
    hook.remove()
    hook.remove()
    model(TOKENS)
    model.reset_hooks()
    model(TOKENS)
    assert len(seen) == 3


def test_a_gradient_observer(model):
    seen = []
    with model.observe_gradient("hook_embed", seen.append), hl.Tape() as tape:
        tape.backward(model([[5]]).sum())
    np.testing.assert_allclose(seen[0][0, 0], model.embedding_matrix.grad[5])


def failing_layer(error):
    class Failing(hl.nn.Layer):
        fails = True

        def forward(self, x):
            return explode(error) if self.fails else x

    hl.nn.register_feed_forward("failing", lambda config: Failing())
    return Failing


def explode(error):
    raise error


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, hl.InputError])
@pytest.mark.parametrize("place", ["edit", "observe", "observe_gradient", "layer", "inspect"])
def test_an_exception_arrives_with_its_traceback_and_leaves_the_model_usable(config, kind, place):
    error = kind("mine")
    layer = failing_layer(error)
    model = hl.nn.Transformer(config.replace(feed_forward="failing"))
    layer.fails = False
    expected = model(TOKENS)
    layer.fails = place == "layer"
    if place != "layer":
        getattr(model, "observe" if place == "inspect" else place)("hook_z", lambda z: explode(error))
    with pytest.raises(kind) as caught, hl.Tape() as tape:
        hl.inspect(model) if place == "inspect" else tape.backward(model(TOKENS).sum())
    assert caught.value is error and traceback.extract_tb(error.__traceback__)[-1].name == "explode"
    layer.fails = False
    model.reset_hooks()
    assert (model(TOKENS) == expected).all() and model.training and not hl.Tape.recording()


def test_cycles_through_python_functions_are_collected(config):
    class Smeared(hl.nn.MultiHeadAttention):
        def __init__(self, config):
            super().__init__(config)
            self.change_keys(lambda k: k * len(self.parameters()))

    def cycles():
        hl.nn.register_attention("cyclic", Smeared)
        model = hl.nn.Transformer(config.replace(attention="cyclic"))
        model.blocks[0].attn._owner = [model]
        model.observe("hook_z", lambda z: model)
        model(TOKENS)
        holder = {}
        holder["task"] = task = hl.Task(lambda rng: [1, len(holder) * 0], 4)
        return [weakref.ref(each) for each in (model, model.blocks[1].attn, task)]

    references = cycles()
    gc.collect()
    assert [each() for each in references] == [None] * 3


def test_nothing_leaks_at_exit(script):
    code = """
        class Gate(hl.nn.Layer):
            def forward(self, x):
                return x * weights
        weights = hl.ones(1)
        hl.nn.register_feed_forward("gate", lambda config: Gate())
        model = hl.nn.Transformer(hl.nn.Config(feed_forward="gate"))
        model.edit("hook_z", lambda z: z * len(model.blocks))
        with hl.Tape() as tape:
            print(model([1, 2]).shape)
    """
    assert script(code) == "(1, 2, 64)\n"
