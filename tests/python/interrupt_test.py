"""Long calls let other threads run, show their progress, and stop at Ctrl-C."""

import signal
import sys
import threading
import types
from pathlib import Path

import headlight as hl
import pytest
from headlight import _progress

ENDLESS = {"steps": 10**7, "checkpoint_every": 0, "probe_every": 0, "context": 8}


def interrupt_once(is_under_way):
    """From another thread, which can run only if the call has released the GIL."""

    def wait_and_signal():
        while not is_under_way():
            threading.Event().wait(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=wait_and_signal, daemon=True).start()


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    outer = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    yield
    assert signal.signal(signal.SIGINT, outer) is signal.default_int_handler


def test_ctrl_c_saves_a_run_that_then_resumes(tiny):
    interrupt_once(Path("run/checkpoints/step-000000.h5").exists)
    with pytest.raises(KeyboardInterrupt, match=r"hl.train\(resume='.*run'\)") as caught:
        hl.train(out="run", **tiny | ENDLESS)
    step = int(str(caught.value).split()[3].rstrip(","))
    assert hl.train(resume="run", steps=step + 1, quiet=True).history["step"].tolist() == list(range(step + 2))


def test_ctrl_c_within_a_python_layer_saves_too_and_keeps_a_temporary_folder(tiny, monkeypatch, tmp_path):
    class Impatient(hl.nn.Layer):
        calls = 0

        def forward(self, x):
            Impatient.calls += self.training
            if self.training and self.calls == 20:
                signal.raise_signal(signal.SIGINT)
            return x

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    hl.nn.register_feed_forward("impatient", lambda config: Impatient())
    with pytest.raises(KeyboardInterrupt, match="which is saved"):
        hl.train(feed_forward="impatient", **tiny | ENDLESS)
    assert len(list(tmp_path.glob("*/*/checkpoints/*.h5"))) == 2


def test_ctrl_c_stops_a_sweep(tiny):
    interrupt_once(Path("sweep/seed-0/checkpoints/step-000000.h5").exists)
    with pytest.raises(KeyboardInterrupt, match=r"hl.sweep\(resume="):
        hl.sweep(out="sweep", vary={"seed": range(3)}, **tiny | ENDLESS)
    assert not list(Path("sweep").glob("*/error.txt"))


def test_ctrl_c_stops_other_long_calls(model):
    passes = []
    model.observe("hook_embed", passes.append)
    interrupt_once(lambda: passes)
    with pytest.raises(KeyboardInterrupt):
        model.generate([1], max_tokens=10**6)
    assert len(passes) < 10**6 and model([1]).shape == (1, 1, 11)


def test_a_handler_of_your_own_decides(tiny):
    def signal_at_step_2(progress):
        if progress.step == 2:
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, lambda *_: None)
    assert hl.train(callbacks=[signal_at_step_2], context=8, **tiny).history["step"][-1] == 6
    signal.signal(signal.SIGINT, lambda *_: sys.exit(3))
    with pytest.raises(SystemExit, match="3"):
        hl.train(callbacks=[signal_at_step_2], out="run", **tiny | ENDLESS)
    assert len(list(Path("run/checkpoints").iterdir())) == 2
    signal.signal(signal.SIGINT, signal.default_int_handler)


def test_a_notebook_gets_one_bar_that_is_cleared(model, monkeypatch):
    shown = []
    output = types.SimpleNamespace(update=lambda bundle, raw: shown.append(bundle["text/html"]))
    display = types.SimpleNamespace(display=lambda *arguments, **keywords: shown.append("new") or output)
    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell, display=display))
    monkeypatch.setattr(_progress, "_PATIENCE", 0)
    hl.inspect(model)
    assert shown.count("new") == 1 and "<progress" in shown[1] and shown[-1] == ""
