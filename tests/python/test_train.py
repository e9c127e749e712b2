import signal
import subprocess
import sys

import kinetok
import numpy as np
import pytest

TINY = {"config": "motion_lm", "step_width": 16, "code_dim": 16, "depth": 2, "fit_windows": 200, "batch_size": 4}
TINY |= {"warm_up_iter": 0, "lr_schedule": "steps", "threads": 1}


def test_arrays_train_and_resume_exactly(waves, tmp_path, capsys):
    whole = kinetok.train(waves, tmp_path / "whole", total_iter=4, eval_iter=2, fps=50, **TINY)
    assert (whole.fps, whole.codes, whole.skeleton) == (50, [16, 16], None)
    assert "step 4/4" in capsys.readouterr().err
    for steps in (2, 4):
        parts = kinetok.train(waves, tmp_path / "parts", total_iter=steps, eval_iter=2, fps=50, **TINY)
    assert parts.hash == whole.hash
    assert "resuming from step 2" in capsys.readouterr().err


def test_errors_are_the_trainers_own(waves, tmp_path):
    with pytest.raises(kinetok.Error, match="did you mean .total_iter"):
        kinetok.train(waves, tmp_path, total_itr=4)
    with pytest.raises(kinetok.Error, match=r"data\[1\]: expected shape \[frames, 7\], found \[5, 3\]"):
        kinetok.train([waves[0], np.zeros((5, 3))], tmp_path)
    with pytest.raises(FileNotFoundError):
        kinetok.train(tmp_path / "missing", tmp_path)


def test_without_a_trainer_it_says_what_to_do(waves, tmp_path, monkeypatch):
    monkeypatch.setattr(kinetok._train, "_PROGRAM", "no-such-program")
    with pytest.raises(kinetok.Error, match=r"-m pip install 'kinetok\[train\]'"):
        kinetok.train(waves, tmp_path)


def test_ctrl_c_saves_a_checkpoint(waves, tmp_path):
    np.save(tmp_path / "waves.npy", waves)
    call = f"kinetok.train(numpy.load('waves.npy'), 'run', total_iter=10**6, print_iter=1, **{TINY})"
    script = f"import signal, numpy, kinetok; signal.signal(signal.SIGINT, signal.default_int_handler); {call}"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "step 2/" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert "stopped and saved" in rest and "KeyboardInterrupt" in rest
    assert kinetok.load(tmp_path / "run").codes == [16, 16]
