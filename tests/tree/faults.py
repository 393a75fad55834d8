"""Stop or fail the n-th file operation of a piece of work, from outside it: the product has no switch for this."""

import errno
import itertools
import os
import sys
import traceback

from twinhook.errors import TwinhookError

EVENTS = {"open", "os.rename", "os.remove", "os.link", "os.symlink", "os.mkdir", "os.rmdir", "os.chmod", "os.utime"}
NEVER_REACHED, KILLED, REFUSED, SURVIVED, CRASHED = range(5)


def die(_arguments):
    os._exit(KILLED)


def no_space(arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))


def in_a_child(work, step, fault):
    """An audit hook cannot be taken off again, so each trial has a process of its own."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    count = itertools.count()

    def hook(event, arguments):
        if event in EVENTS and not isinstance(arguments[0], int) and next(count) == step:
            fault(arguments)

    status = CRASHED
    try:
        sys.addaudithook(hook)
        work()
        status = SURVIVED if next(count) > step else NEVER_REACHED
    except TwinhookError:
        status = REFUSED
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)
