"""Threads, signals and forks."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import low_rank

import separate
from separate import NMF

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def components():
    return NMF(5).fit(low_rank((700, 300))).components_


def endless(progress):
    NMF(20, n_restarts=20_000, progress=progress).fit(np.random.default_rng(0).random((300, 300)))


def test_ctrl_c_interrupts_and_the_gil_is_free_meanwhile():
    started = threading.Event()

    def interrupt():
        started.wait()
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with this signal ignored.
    handler, interval = signal.signal(signal.SIGINT, signal.default_int_handler), sys.getswitchinterval()
    # The other thread then runs only if this one lets go of the GIL.
    sys.setswitchinterval(1000)
    try:
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            endless(lambda step: started.set())
    finally:
        signal.signal(signal.SIGINT, handler)
        sys.setswitchinterval(interval)


def test_an_exception_from_progress_cancels_and_leaves_no_file(demo):
    def cancel(step):
        assert threading.current_thread() is threading.main_thread()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        separate.split(demo / "mixture.wav", output="out", progress=cancel)
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_results_do_not_depend_on_threads():
    expected = components()
    for count in 1, 3, None:
        separate.set_threads(count)
        with ThreadPoolExecutor(2) as threads:
            for found in [threads.submit(components) for _ in range(2)]:
                np.testing.assert_array_equal(found.result(), expected)


def test_a_callback_can_call_the_package_while_work_goes_on():
    def nested(step):
        raise StopIteration(components())

    with pytest.raises(StopIteration) as stopped:
        endless(nested)
    np.testing.assert_array_equal(stopped.value.value, components())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_works_after_a_fork(models, voices):
    expected, stems = components(), separate.split(sum(voices), 16_000, models=models).stems
    with multiprocessing.get_context("fork").Pool(1) as children:
        np.testing.assert_array_equal(children.apply_async(components).get(120), expected)
        result = children.apply_async(separate.split, (sum(voices), 16_000), {"models": models}).get(120)
    np.testing.assert_array_equal(result.stems["man"], stems["man"])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_importing_loads_neither_alsa_nor_scikit_learn():
    code = "import separate; print(open('/proc/self/maps').read())"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "_native" in loaded
    assert "libasound" not in loaded
    assert "sklearn" not in loaded
