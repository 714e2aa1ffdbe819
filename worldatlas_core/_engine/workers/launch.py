"""Starts a worker process so that its share of the machine holds from its first instruction.

A spawned process imports the caller's script before it runs any of our code. The script may start
CUDA or a thread pool, which read their variables once, and Ctrl-C may come at any time.
"""

import os
import signal
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

_one_at_a_time = threading.Lock()


def launch(process: BaseProcess, variables: Mapping[str, str]) -> None:
    """Start it with these variables, and deaf to Ctrl-C, which the parent answers."""
    with ThreadPoolExecutor(1) as thread:  # Ctrl-C cannot cut a start short in there.
        thread.submit(_start, process, variables).result()


def _start(process: BaseProcess, variables: Mapping[str, str]) -> None:
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # Its first start unblocks the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # The child inherits this.
    with _one_at_a_time:  # multiprocessing passes on only the environment of this process.
        before = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        try:
            process.start()
        finally:
            os.environ.update(before)
            for name in variables.keys() - before.keys():
                del os.environ[name]
