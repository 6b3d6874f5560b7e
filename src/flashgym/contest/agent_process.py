"""Run an agent's file in a process of its own, for one level."""

import contextlib
import json
import multiprocessing
import os
import runpy
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from flashgym._util.processes import kill_tree, without_main_module
from flashgym.contest.entry import Outcome
from flashgym.contest.referee import MAX_REQUEST
from flashgym.contest.remote import BudgetSpent, RemoteEnv
from flashgym.errors import Error, suggest

BUILT_IN = {
    each.stem.removesuffix("_agent"): each
    for each in Path(__file__).with_name("entrants").glob("*_agent.py")
}
_GRACE = 3  # seconds for an agent to tidy up, or to say where it hangs
_STARTING = 30  # seconds that an agent gets for its first call, at least
_END = b"end "


class AgentExit(NamedTuple):
    """How an agent's process ended, with a traceback if it crashed or was stopped."""

    outcome: Outcome
    traceback: str = ""


def find_agent(name: str) -> Path:
    """Return the file of an agent, given its path or a built-in agent's name."""
    if (path := Path(name).expanduser()).is_file():
        return path.absolute()
    if name.lower() not in BUILT_IN:
        raise Error(f"{name!r} is neither a file nor a built-in agent. {suggest(name, BUILT_IN)}")
    return BUILT_IN[name.lower()]


def _own_frames(stack: traceback.StackSummary, agent: str) -> traceback.StackSummary:
    """Return a stack without the frames that come before the agent's file."""
    first = next((at for at, frame in enumerate(stack) if frame.filename == agent), len(stack))
    return traceback.StackSummary.from_list(stack[first:])


def _serve_stack_trace(stack_pipe: Connection, agent: str) -> None:
    """Send the main thread's stack trace when the parent asks, and exit once the parent is gone."""
    with contextlib.suppress(EOFError, OSError):
        stack_pipe.recv_bytes()
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        stack = _own_frames(traceback.extract_stack(frame), agent)
        stack_pipe.send_bytes("".join(stack.format()).encode(errors="replace"))
        stack_pipe.recv_bytes()
    os._exit(1)  # the runner has gone


def _run_agent(agent: str, description: Any, calls: Connection, stack_pipe: Connection) -> None:
    """Call the `run` of the agent's file, and report how it ended. This is the child's main."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is for the results
    threading.Thread(target=_serve_stack_trace, args=(stack_pipe, agent), daemon=True).start()

    def ask(request: bytes) -> bytes:
        calls.send_bytes(request)
        return calls.recv_bytes()

    ending = AgentExit("returned")
    try:
        sys.argv, sys.path[:0] = [agent], [str(Path(agent).parent)]
        if not callable(run := runpy.run_path(agent, run_name="agent").get("run")):
            raise Error(f"{agent} has no function run(env). See `flashgym contest init`.")
        run(RemoteEnv(description, ask))
    except BudgetSpent as spent:
        ending = AgentExit(spent.args[0])
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack = _own_frames(report.stack, agent)
        ending = AgentExit("crashed", "".join(report.format())[-MAX_REQUEST // 8 :])
    sys.stdout.flush()
    calls.send_bytes(_END + json.dumps(ending).encode())


def play_level(
    agent: Path, description: dict[str, Any], answer: Callable[[bytes], bytes], patience: float
) -> AgentExit:
    """Run an agent on one level, passing its requests to `answer`, and return how it ended.

    An agent that makes no call for `patience` seconds is taken to hang.
    """
    context = multiprocessing.get_context("spawn")
    (calls, their_calls), (stack_pipe, their_stack_pipe) = context.Pipe(), context.Pipe()
    process = context.Process(
        target=_run_agent, args=(str(agent), description, their_calls, their_stack_pipe)
    )
    with without_main_module():
        process.start()
    their_calls.close()
    their_stack_pipe.close()
    deadline = time.monotonic() + 60 * description["minutes"] + _GRACE
    ending = AgentExit("out of time")
    wait = max(patience, _STARTING)
    try:
        while (left := deadline - time.monotonic()) > 0 and calls.poll(min(wait, left)):
            wait = patience
            if (request := calls.recv_bytes(MAX_REQUEST)).startswith(_END):
                process.join(_GRACE)
                return AgentExit(*json.loads(request[len(_END) :]))
            calls.send_bytes(reply := answer(request))
            if reply.startswith(b'{"spent"'):
                deadline = min(deadline, time.monotonic() + _GRACE)
        if left > wait:
            ending = AgentExit("hung")
        stack_pipe.send_bytes(b"")
        where = (
            stack_pipe.recv_bytes(1 << 20).decode(errors="replace")
            if stack_pipe.poll(_GRACE)
            else ""
        )
        return ending._replace(traceback=f"It was stopped here:\n{where}" if where else "")
    except (EOFError, OSError):
        process.join(_GRACE)
        return AgentExit("crashed", f"Its process ended with the status {process.exitcode}.\n")
    finally:
        if process.pid and process.is_alive():
            kill_tree(process.pid)
        process.join()
        calls.close()
        stack_pipe.close()
