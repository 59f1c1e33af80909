"""Expands a file in a child process, which is stopped if it takes too much memory or time.

A few hundred bytes can stand for gigabytes of cells, in more ways than can be foreseen, and a
native library that runs out of memory ends its whole process. So the cost is not predicted, but
watched: unlike the system's own limits, that works alike on Linux, macOS and Windows.

The child is a new interpreter that talks through pipes. `multiprocessing` would either fork a
server's threads or run the caller's script again.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

import psutil

from pca_core.data.limits import check_reader
from pca_core.errors import InputError
from pca_core.reading import native

T = TypeVar("T")

_SECONDS_BETWEEN_CHECKS = 0.01


class Unreadable(Exception):
    """The library rejected the file. The message is the library's own."""


def _exchange(requests: IO[bytes], answers: IO[bytes], call: object) -> Any:
    with requests:
        pickle.dump(call, requests, pickle.HIGHEST_PROTOCOL)
    return pickle.load(answers)


def _watched(call: object, file_size: int, cells: int) -> Any:
    command = [sys.executable, "-P", native.__file__]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            assert child.stdin and child.stdout
            # On Windows, a virtual environment's Python is only a launcher, with another ID.
            reader = psutil.Process(int(child.stdout.readline() or child.pid))
            answer = thread.submit(_exchange, child.stdin, child.stdout, call)
            while not wait([answer], _SECONDS_BETWEEN_CHECKS).done:
                with suppress(psutil.Error):  # It has just ended.
                    memory, seconds = reader.memory_info().rss, sum(reader.cpu_times()[:2])
                    check_reader(memory, seconds, file_size, cells)
            return answer.result()
        finally:
            child.kill()


def guarded(function: Callable[..., T], content: bytes, *arguments: object, cells: int = 0) -> T:
    """Return `function(content, *arguments)`, for a function of `native` and a file's content.

    `cells` is the size that the file declares for its table, if it does. A file that passes the
    limits of `check_reader`, or crashes its library, raises an `InputError`.
    """
    call = sys.path, function.__name__, (content, *arguments)
    try:
        result, error = _watched(call, len(content), cells)
    except (EOFError, OSError, pickle.UnpicklingError, psutil.Error):
        raise InputError(
            "The file's reader ran out of memory, or crashed. Delete stray cells far from the "
            "table and long texts that repeat, or save the table as CSV."
        ) from None
    if error is not None:
        raise Unreadable(error)
    return cast(T, result)
