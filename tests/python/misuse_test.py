"""No misuse crashes the interpreter. Each case runs in its own, so that a crash is only a failure."""

import textwrap

import pytest

PRELUDE = """
import gc, threading
def refused(function, *arguments):
    try:
        function(*arguments)
    except (hl.Error, TypeError, AttributeError, RecursionError) as error:
        print(error)
    else:
        raise SystemExit("nothing was refused")
def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()
config = hl.nn.Config(layers=1, heads=2, d_model=8, d_ff=8, vocab=9, context=6)
model = hl.nn.Transformer(config)
w = hl.tensor([1.0, 2.0], requires_grad=True)
"""

CASES = {
    "belongs to another thread": """
        with hl.Tape() as tape:
            loss = (w * w).sum()
            in_thread(refused, tape.backward, loss)
            in_thread(refused, tape.__exit__)
            tape.backward(loss)
        in_thread(lambda: (hl.Tape().__enter__(), hl.custom_op(lambda x: (x, lambda g: g))(w)))
    """,
    "is not open": """
        outer, inner = hl.Tape().__enter__(), hl.Tape().__enter__()
        loss = w.sum()
        outer.__exit__()
        refused(inner.backward, loss)
        inner.__exit__()
        hl.Tape().__enter__()
        gc.collect()
        hl.custom_op(lambda x: (x, lambda g: g))(w)
    """,
    "opened outside this hook": """
        with hl.Tape() as tape, model.observe("hook_z", lambda z: tape.__exit__()):
            refused(model, [1])
        with model.observe("hook_z", lambda z: hl.Tape().__enter__()):
            model([1])
        assert not hl.Tape.recording()
        with hl.Tape() as tape:
            y = hl.custom_op(lambda x: (x.sum(), lambda g: tape.backward(y)))(w)
            refused(hl.grad, y, [w])
    """,
    "must call super": """
        class Forgetful(hl.nn.Layer):
            def __init__(self):
                self.up = hl.nn.Linear(2, 2)
        refused(Forgetful)
        refused(hl.nn.Linear.__new__(hl.nn.Linear), w)
        refused(hl.nn.Layer(), w)
    """,
    "a new layer each time": """
        shared = hl.nn.Linear(8, 8)
        for make in lambda c: shared, lambda c: model.blocks[0].mlp, lambda c: None, lambda c: hl.nn.Block(c):
            hl.nn.register_feed_forward("odd", make)
            refused(hl.nn.Transformer, config.replace(layers=2, feed_forward="odd"))
        hl.nn.register_block("endless", hl.nn.make_block)
        refused(hl.nn.Transformer, config.replace(block="endless"))
    """,
    "lends its model": """
        kept = []
        hl.train(callbacks=[lambda at: kept.append((at.model, at.model.blocks[0].attn))], steps=1, context=8, quiet=True)
        refused(kept[0][1], hl.ones((1, 1, 64)))
        refused(hl.inspect, kept[0][0])
        refused(kept[0][0].residual, [[1]])
    """,
    "done": """
        def use(seed):
            for _ in range(5):
                with model.observe("hook_z", lambda z: None), hl.Tape() as tape:
                    tape.backward(model([seed, 1]).sum())
                hl.inspect(model, scores_only=True)
        threads = [threading.Thread(target=use, args=[seed]) for seed in range(4)]
        [each.start() for each in threads], [each.join() for each in threads]
        def vanish(z):
            global model
            model.reset_hooks()
            model = None
            gc.collect()
        model.observe("hook_z", vanish)
        model([1])
        print("done")
    """,
}


@pytest.mark.parametrize("message", CASES)
def test_misuse_is_refused(script, message):
    assert message in script(PRELUDE + textwrap.dedent(CASES[message]))


def test_the_interpreter_exits_with_daemon_threads_at_work(script):
    code = """
        def forever(work, started):
            model.observe("hook_z", lambda z: started.set())
            while True:
                work()
        started = threading.Event()
        for work in lambda: model([1, 2]), lambda: hl.inspect(model), lambda: hl.train(steps=10**6, context=8, out="run"):
            threading.Thread(target=forever, args=(work, started), daemon=True).start()
        started.wait()
        print("left running")
    """
    assert script(PRELUDE + textwrap.dedent(code), may_leak=True) == "left running\n"


def test_any_arguments_give_a_result_or_an_exception(script):
    code = """
        import random, warnings
        warnings.simplefilter("ignore")
        def values():
            return [
                None, "hook_z", -1, 0, 1, 2, 3, -7, 2**31 - 1, -2**63, 2**62, 2**70, 0.5, float("nan"), True, [], (2, 3), [1, -1],
                [[1, 0]], {}, object(), len, hl.f64, np.ones((2, 3)), np.zeros((0, 2)), w, [w], hl.zeros(()), hl.zeros((2, 0)),
                hl.ones((2, 2)), hl.ones((1, 2, 8)), hl.ones((1, 2, 2, 4)), hl.tensor([[0, 99]]), hl.tensor([1, 0]), config,
            ]
        slow = {"train", "sweep", "run_command", "set_threads", "load", "export", "report", "save", "circuit", "inspect", "generate"}
        owners = [
            hl, hl.nn, hl.optim, hl.ones((2, 2)), hl.tensor([1, 0]) > 0, model, model.blocks[0].attn, hl.optim.Adam([w]),
            hl.Tokenizer.bytes(), hl.Task.from_preset("sort"),
        ]
        skipped = {"__init__", "__new__", "__class__", "__setattr__", "__delattr__", "__init_subclass__"} | slow
        rng, calls, pool = random.Random(0), 0, values()
        for owner in owners:
            for name in getattr(owner, "__all__", None) or sorted(dir(owner)):
                function = name != "mT" and getattr(owner, name, None)
                if not callable(function) or name in skipped or (name[0] == "_" and name[1] != "_"):
                    continue
                for _ in range(ROUNDS):
                    try:
                        with hl.Tape() as tape:
                            result = function(*rng.choices(pool, k=rng.randrange(5)))
                            calls += 1
                            tape.backward(result.sum())
                    except Exception:
                        pass
        print(calls)
    """
    limit = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)); ROUNDS = 150\n"
    assert int(script(limit + PRELUDE + textwrap.dedent(code))) > 1000
