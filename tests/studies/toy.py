"""A study for testing the runner. It logs each step, and can fail or kill its own process."""

import os
import signal
import time
from pathlib import Path
from types import ModuleType

import numpy as np
from threadpoolctl import threadpool_info

STEPS = 5
STEP_SECONDS = 0.01


def study(folder, names=("a", "b"), sizes=(1, 2)):
    """Make the study. Its log, and the files that order a failure or a kill, are in folder."""
    module = ModuleType("toy")
    module.run = run
    module.tasks = lambda: [
        {"name": name, "size": size, "folder": str(folder)} for size in sizes for name in names
    ]
    return module


def log(folder):
    """List the steps begun, in order, as "name size step"."""
    return (folder / "log").read_text().splitlines()


def run(task, checkpoint):
    folder = Path(task["folder"])

    def step(number):
        label = f"{task['name']} {task['size']} {number}"
        with (folder / "log").open("a") as file:
            file.write(label + "\n")
        if (folder / f"fail {label}").exists():
            raise RuntimeError("ordered to fail")
        if (folder / f"kill {label}").exists():
            (folder / f"kill {label}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        end = time.thread_time() + STEP_SECONDS
        while time.thread_time() < end:
            pass
        return np.int64(task["size"] * number)

    values = checkpoint.steps(range(2), step) + checkpoint.steps(range(2, STEPS), step)
    return {
        "total": sum(values),
        "threads": max(pool["num_threads"] for pool in threadpool_info()),
        "seed": 0,
        "evaluations": len(values),
    }
