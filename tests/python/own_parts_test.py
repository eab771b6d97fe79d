"""A user's parts in Python get checkpoints, scores and the report."""

import re
import traceback

import headlight as hl
import numpy as np
import pandas as pd
import pytest


def echo(rng):
    tokens = rng.integers(0, 8, 12)
    return tokens, np.concatenate([[-1, -1], tokens[:-2]])


@hl.custom_op
def cube(x):
    return x**3, lambda upstream: upstream * 3 * x * x


class Gate(hl.nn.Layer):
    def __init__(self, config):
        super().__init__()
        self.up = hl.nn.Linear(config.d_model, config.gate_width)
        self.down = hl.nn.Linear(config.gate_width, config.d_model)
        self.hook_gate = hl.nn.HookPoint()

    def forward(self, x):
        gate = self.hook_gate(cube(self.up(x)))
        hl.add_loss("gate_size", 1e-3 * (gate * gate).mean())
        return self.down(gate)


class Smeared(hl.nn.MultiHeadAttention):
    def __init__(self, config, layer):
        super().__init__(config, layer)
        self.alpha = hl.nn.Parameter(np.zeros((config.kv_head_count, 1)))
        self.change_keys(lambda k: k + hl.sigmoid(self.alpha) * hl.pad(k, (0, 0, 0, 0, 1, -1)))


class Scratch(hl.nn.SequenceLayer):
    def __init__(self, config):
        super().__init__()
        self.heads = config.heads
        self.qkv, self.out = (
            hl.nn.Linear(config.d_model, 3 * config.d_model, init_std=0.3),
            hl.nn.Linear(config.d_model, config.d_model),
        )
        self.hook_pattern, self.hook_z = hl.nn.HookPoint(), hl.nn.HookPoint()

    def forward(self, x, inputs):
        q, k, v = self.qkv(x).reshape(*x.shape[:2], 3 * self.heads, -1).split(3, 2)
        pattern = self.hook_pattern(hl.attention_scores(q, k, padding=inputs.padding).softmax())
        return self.out(self.hook_z(hl.attend(pattern, v)).reshape(x.shape))


class Doubled(hl.nn.Block):
    def forward(self, x, inputs):
        return super().forward(super().forward(x, inputs), inputs)


class Looped(hl.nn.SequenceLayer):
    def __init__(self, config):
        super().__init__()
        self.embed = hl.nn.Embedding(config.vocab, config.d_model, 0.3)
        self.block, self.norm = hl.nn.make_block(config), hl.nn.make_norm(config)

    def forward(self, tokens, inputs):
        x = self.embed(tokens)
        for _ in range(2):
            x = self.block(x, inputs)
        return self.norm(x) @ self.embed.weight.T

    def view_parts(self):
        return {"embedding": self.embed.weight, "output_matrix": self.embed.weight, "final_norm": self.norm}


hl.nn.register_feed_forward("gate", Gate, {"gate_width": (6, "The gate's width")})
hl.nn.register_attention("smeared", Smeared)
hl.nn.register_attention("scratch", Scratch)
hl.nn.register_block("doubled", Doubled)
hl.nn.register_architecture("looped", Looped)


def same_weights(first, second):
    ours, theirs = first.state_dict(), second.state_dict()
    return ours.keys() == theirs.keys() and all((ours[name] == theirs[name]).all() for name in ours)


@pytest.mark.parametrize(
    ("part", "heads"),
    [
        ({"feed_forward": "gate", "gate_width": 5}, 2),
        ({"attention": "smeared"}, 2),
        ({"attention": "scratch"}, 2),
        ({"block": "doubled"}, 4),
        ({"architecture": "looped", "feed_forward": "gate"}, 4),
    ],
)
def test_a_layer_trains_resumes_and_is_analysed(tiny, part, heads):
    settings = {**tiny, **part, "context": 12, "vocab": 12}
    whole = hl.train(**settings)
    hl.train(out="half", **{**settings, "steps": 3})
    assert same_weights(hl.train(resume="half", steps=6, quiet=True).model, whole.model)
    assert not same_weights(hl.load(whole.checkpoints[0]), whole.model)
    analysis = hl.inspect(whole, tokens=[1, 2, 3, 1], corrupt_tokens=[1, 4, 3, 5], importance=True, lens=True).to_dict()
    assert len(analysis["heads"]) == heads and "lens" in analysis and "patching" in analysis
    assert "<svg" in whole.svg() and hl.generate(whole, [1, 2], max_tokens=2).shape == (1, 4)
    if "block" not in part:
        assert len(hl.circuit(whole, edges=20).edges["score"]) > 0


def test_a_layers_object_settings_and_terms(tiny):
    run = hl.train(feed_forward="gate", gate_width=5, context=8, **tiny)
    gate = run.model.blocks[0].mlp
    assert isinstance(gate, Gate) and gate.up.weight.shape == (5, 16) and not gate.training
    assert run.history["gate_size"][-1] > 0 and run.config["gate_width"] == 5
    assert run.model.run_with_cache([1, 2], names="hook_gate")[1]["gate", 0].shape == (1, 2, 5)


def test_a_sweep_runs_python_parts_in_its_processes(tiny):
    task = hl.Task(echo, 8)
    sweep = hl.sweep(task, feed_forward="gate", vary={"gate_width": [2, 3]}, **tiny)
    assert same_weights(sweep.model("gate_width-3"), hl.train(task, feed_forward="gate", gate_width=3, **tiny).model)


def test_a_task_and_a_role_find_their_head(tiny):
    task = hl.Task(echo, 8, name="echo")
    role = hl.Role("two_back", lambda tokens, query, key: key == query - 2)
    settings = {**tiny, "heads": 1, "steps": 250, "batch": 16, "lr": 0.01, "probe_every": 125}
    run = hl.train(task, roles=[role], out="echo", **settings)
    assert run.history["val_accuracy"][-1] > 0.95
    assert run.analysis.heads_with_role("two_back") == hl.inspect(run).heads_with_role("two_back") == ["0.0"]
    assert "two_back" in run.svg()
    given, answered = re.search("Given “(.*?)”, it answers “(.*?)”", run.html).groups()
    assert given.split()[:-2] == answered.split()
    assert hl.evaluate("echo")["accuracy"] > 0.95  # from the rows that the run kept
    with pytest.raises(hl.InputError, match="fingerprint"):
        hl.train(hl.Task(lambda rng: rng.integers(0, 8, 12), 8), resume="echo", steps=251)


def test_the_rows_of_a_drawn_task():
    def draw(rng):
        length = int(rng.integers(2, 5))
        return {
            "tokens": [1] * length,
            "answerable": np.arange(length) > 0,
            "weight": [length / 2, 1.0],
            "each": np.ones(length),
        }

    batch = hl.Task(draw, 2).batch(0, 0, 16)
    lengths = np.asarray(batch.padding).sum(1)
    assert batch.tokens.shape == (16, 4) and set(lengths) == {2, 3, 4}
    np.testing.assert_array_equal((batch.targets >= 0).sum(1), lengths - 1)
    np.testing.assert_array_equal((batch.answers >= 0).sum(1), lengths - 2)
    np.testing.assert_array_equal(batch.extras["each"], batch.padding)
    np.testing.assert_array_equal(batch.extras["weight"][:, 0], lengths / 2)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: np.random.default_rng().integers(0, 8, 40), "randomness from its rng"),
        (lambda rng: [0.5, 1], "integer tokens"),
        (lambda rng: ([1, 2], [1]), "each of its 2 tokens"),
        (lambda rng: [1, 9], "outside its vocabulary"),
        (lambda rng: {"tokens": [1, 2], "target": [2, 1]}, "rename it"),
        (lambda rng: None, "integer tokens"),
    ],
)
def test_a_faulty_task_is_named(draw, message):
    with pytest.raises(hl.InputError, match=message):
        hl.Task(draw, 8)


def test_tasks_from_lists_and_arrays(tiny):
    rows = np.array([[a, b, c] for a in range(5) for b in range(5) for c in range(5)])
    task = hl.Task.from_examples(rows, np.sort(rows))
    run = hl.train(task, out="lists", **tiny)
    assert len(run.model.generate("3 1 2").split()) == 3 and "val_whole_accuracy" in run.history
    with pytest.warns(hl.HeadlightWarning, match="now decays until step 8"):
        assert hl.train(resume=run, steps=8, quiet=True).history["step"][-1] == 8
    run.model.save("lists.h5")
    assert hl.load("lists.h5").generate("3 1 2") == run.model.generate("3 1 2")
    frames = hl.Task.from_examples(pd.DataFrame(rows), pd.DataFrame(np.sort(rows)))
    assert (frames.validation().tokens == task.validation().tokens).all()
    words = hl.Task.from_examples([f"{a} plus {b}" for a in range(9) for b in range(9)], ["odd", "even", "odd"] * 27)
    assert "plus" in words.tokenizer.decode(words.validation(1).tokens)
    arrays = hl.Task.from_arrays(rows, np.where([0, 0, 1], rows[:, :1], -1))
    assert (arrays.vocab, arrays.context) == (5, 3) and hl.train(arrays, **tiny).history["val_targets"][-1] > 0
    assert hl.Task.from_preset("modular", vocab=8).context == 3


def test_an_objective_metrics_groups_and_callbacks(tiny):
    hl.nn.declare_settings({"loss_scale": 1.0})
    seen = []

    def objective(model, batch, context):
        return hl.cross_entropy(model(batch), batch.targets) * context.settings["loss_scale"]

    run = hl.train(
        objective=objective,
        loss_scale=2,
        metrics={"plain": lambda model, batch: hl.cross_entropy(model(batch.tokens), batch.targets)},
        groups={"embed": {"lr": 0}},
        callbacks=[seen.append],
        context=8,
        **tiny,
    )
    last = {name: column[-1] for name, column in run.history.items()}
    assert last["val_objective"] == pytest.approx(2 * last["val_loss"], rel=1e-4)
    assert last["plain"] == pytest.approx(last["val_loss"], rel=1e-4) == hl.evaluate(run)["values"]["plain"]
    assert (run.model.embedding_matrix == hl.load(run.checkpoints[0]).embedding_matrix).all()
    assert [each.step for each in seen] == [1, 2, 3, 4, 5, 6]
    with pytest.raises(hl.InputError, match="lends its model"):
        seen[0].model([1])


def test_a_callback_and_a_metric_leave_the_run_as_it_is(tiny):
    settings = {**tiny, "context": 8, "dropout": 0.5}
    watched = hl.train(callbacks=[lambda at: at.model.eval()], metrics={"loss": lambda model, batch: 77}, **settings)
    plain = hl.train(**settings)
    assert watched.history["loss"].tolist() == plain.history["loss"].tolist()
    assert watched.history["values.loss"][-1] == 77


def test_a_fork_of_a_run_has_its_task_or_asks_for_it(tiny):
    run = hl.train(hl.Task(echo, 8), **tiny)
    assert hl.train(fork=run, steps=7, quiet=True).history["step"][-1] == 7
    with pytest.raises(hl.InputError, match="task="):
        hl.train(fork=run.folder, steps=7)


def test_faults_in_registering(config):
    for name in "out", "steps", "count":
        with pytest.raises(hl.InputError, match="another name"):
            hl.nn.declare_settings({name: 1})
    hl.nn.register_feed_forward("unseeded", lambda config: hl.nn.Linear(8, 8, init_std=np.random.rand()))
    with pytest.warns(hl.HeadlightWarning, match="np.random"):
        hl.nn.Transformer(config.replace(feed_forward="unseeded"))


def test_a_hook_from_a_callback_lasts_for_the_run(tiny):
    passes = []

    def attach(progress):
        if progress.step == 1:
            progress.model.observe("hook_embed", lambda x: passes.append(progress.step))

    hl.train(callbacks=[attach], context=8, **tiny)
    assert len(passes) >= 5


@pytest.mark.parametrize("part", ["objective", "metrics", "roles", "callbacks", "feed_forward"])
def test_an_exception_in_a_part_reaches_the_caller_and_frees_the_folder(tiny, part):
    def broken(*arguments):
        return hl.ones(2) @ hl.ones(3)

    hl.nn.register_feed_forward("broken", broken)
    parts = {"metrics": {"m": broken}, "roles": [hl.Role("r", broken)], "callbacks": [broken], "feed_forward": "broken"}
    with pytest.raises(hl.InputError, match="matmul") as caught:
        hl.train(out="run", context=8, **{part: parts.get(part, broken)}, **tiny)
    assert "in broken" in "".join(traceback.format_exception(caught.value))
    assert hl.train(out="run", overwrite=True, context=8, **tiny).history["step"][-1] == 6


def test_a_module_of_your_own_is_a_model_without_registering(config):
    model = hl.Model(Looped(config), config)
    assert len(hl.inspect(model).heads["head"]) == 4 and model.patterns([1, 2]).heads[-1] == "1.1"
    assert list(model.run_with_cache([1, 2], names="hook_z")[1]) == ["block.attn.hook_z", "block.attn.hook_z@1"]


def test_the_command_runs_with_a_scripts_parts(tiny, capfd):
    hl.train(out="run", feed_forward="gate", context=8, **tiny)
    assert hl.run_command(["train", "--resume", "run", "--steps", "7", "--quiet"]) == 0
    assert hl.run_command(["inspect", "run", "--bos"]) == 2
    printed = capfd.readouterr()
    assert "step 7: validation loss" in printed.out and "--pairs FILE" in printed.err
