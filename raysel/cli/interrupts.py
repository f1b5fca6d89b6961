"""Ending a study at once on Ctrl-C.

A KeyboardInterrupt can be swallowed by an import or by compiled code, or leave a lock held. A study
needs no unwinding: its files are safe against a kill, and its processes end with this one.
"""

import os
import signal
from contextlib import suppress
from typing import NoReturn

SHOW_CURSOR = "\x1b[?25h"  # which a progress bar hides


def exit_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as for a command started with `&`
            signal.signal(number, lambda *_: exit_now("interrupted"))


def exit_now(reason: str) -> NoReturn:
    """From any thread, and in the middle of anything."""
    with suppress(OSError):
        on_screen = f"{SHOW_CURSOR}\n" if os.isatty(2) else ""
        os.write(2, f"{on_screen}raysel: {reason}\n".encode())
    os._exit(1)
