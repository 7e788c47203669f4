"""Times programs in turn, so that a change in the machine's speed reaches all of them alike.

Each is a worker process that answers a JSON request a line. Between its turns it is stopped, so its
idle threads cannot spin in another's turn, yet no library has to leave its default wait policy.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

Message = dict[str, Any]

DRIVERS = Path(__file__).resolve().parents[2] / os.environ.get("KEEL_BUILD", "build") / "bench"


class Worker:
    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.name = " ".join(map(str, command))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def ask(self, request: Message) -> Message:
        assert self.process.stdin
        assert self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.name} ended with status {self.process.wait()}")
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        reply: Message = json.loads(line)
        return reply

    def peak_memory(self) -> int:
        """The most bytes that the process has had resident."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024


def serve(answer: Callable[[Message], Message]) -> None:
    """The main loop of a worker in Python. serve.h has the one for C."""
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


def take_turns(turns: Sequence[tuple[Worker, Message]], rounds: int) -> list[float]:
    """The median "seconds" of each turn's replies. A round that is not counted warms them up."""
    times = [
        [worker.ask(request)["seconds"] for worker, request in turns] for _ in range(rounds + 1)
    ]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark takes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--threads", type=positive, default=cores, help="for each side")
    parser.add_argument("--rounds", type=positive, default=9, help="timed turns for each side")
    return parser
