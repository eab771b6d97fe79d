"""Holds an installed Headlight to what each release offered. HEADLIGHT_PREFIX says where it is installed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from surface import last_line, observe, run

HERE = Path(__file__).parent
RELEASES = sorted(file.parent for file in HERE.glob("*/SHA256SUMS"))
RUNS = [
    pytest.param(release, name, expected, id=f"{release.name}-{name}")
    for release in RELEASES
    for name, expected in json.loads((release / "runs.json").read_text()).items()
]
QUICK_EXAMPLES = ["tensors", "autograd", "hooks", "heads_by_hand", "custom_op", "alibi"]

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.fixture
def prefix():
    return Path(os.environ["HEADLIGHT_PREFIX"])


@pytest.fixture
def command(prefix):
    return prefix / "bin/headlight"


@pytest.fixture
def copy(release, tmp_path):
    for folder in ("runs", "data"):
        shutil.copytree(release / folder, tmp_path / folder)
    return tmp_path


def test_the_records_are_unchanged():
    assert "a9b3eda" in [release.name for release in RELEASES]
    for release in RELEASES:
        subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=release, check=True)


@every_release
def test_programs_build_and_run(release, prefix, tmp_path):
    settings = [f"-DRELEASE={release}", f"-DCMAKE_PREFIX_PATH={prefix}"]
    subprocess.run(["cmake", "-S", HERE / "programs", "-B", tmp_path, "-G", "Ninja", *settings], check=True)
    subprocess.run(["ninja", "-C", tmp_path, "--quiet", "-j", str(os.cpu_count())], check=True)
    for example in QUICK_EXAMPLES:
        subprocess.run([tmp_path / example], cwd=tmp_path, check=True)


@every_release
def test_flags_and_keys_are_kept(release, command, copy):
    promised = json.loads((release / "command.json").read_text())
    seen = observe(command, list(promised), copy)
    broken = [
        f"{step}: {name} ({kind}) is {seen[step].get(name, 'gone')}"
        for step, names in promised.items()
        for name, kind in names.items()
        if name not in seen[step] or (kind and seen[step][name] not in (kind, None))
    ]
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("release, name, expected", RUNS)
def test_a_run_opens_reports_and_resumes(name, expected, command, copy):
    folder = copy / "runs" / name
    log = (folder / "log.jsonl").read_text()
    moved = f"--data {expected['data']}" if expected["data"] else ""
    if moved:  # which points the run at its data's new place, and trains no further
        run(command, f"train --resume {folder} {moved}", copy)

    assert json.loads(run(command, f"eval {folder} --json", copy))["loss"] == pytest.approx(expected["loss"], rel=1e-4)
    assert json.loads(run(command, f"inspect {folder} --json", copy))["heads"]
    run(command, f"report {folder} --out page.html", copy)
    assert "</html>" in (copy / "page.html").read_text()

    run(command, f"train --resume {folder} --steps {expected['resumed_step']}", copy)
    assert last_line(folder)["step"] == expected["resumed_step"]
    assert last_line(folder)["val_loss"] == pytest.approx(expected["resumed_loss"], rel=1e-4)
    assert (folder / "log.jsonl").read_text().startswith(log)


@every_release
def test_a_fork_of_a_stored_run_repeats_it(release, command, copy):
    expected = json.loads((release / "runs.json").read_text())["finished"]
    run(
        command,
        f"train --fork runs/finished/checkpoints/step-000004.h5 --steps {expected['resumed_step']} --out new",
        copy,
    )
    assert last_line(copy / "new")["val_loss"] == pytest.approx(expected["resumed_loss"], rel=1e-4)


@every_release
def test_a_sweep_resumes_and_reports(release, command, copy):
    expected = json.loads((release / "runs.json").read_text())["sweep/seed-1"]
    run(command, f"sweep --resume runs/sweep --steps {expected['resumed_step']}", copy)
    assert last_line(copy / "runs/sweep/seed-1")["val_loss"] == pytest.approx(expected["resumed_loss"], rel=1e-4)
    assert (copy / "runs/sweep/results.csv").read_text().count(f"finished,{expected['resumed_step']},") == 2
    assert "seed-2" in (copy / "runs/sweep/report.html").read_text()
