"""Ends a script as `kindlab` ends: tidily on a signal, and with a message for an error."""

import sys
from collections.abc import Callable

from kindlab.errors import KindlabError
from kindlab.host.signals import Interrupts


def run_as_program(main: Callable[[], int]) -> None:
    interrupts = Interrupts()
    try:
        with interrupts.handled():
            sys.exit(main())
    except KindlabError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(interrupts.exit_status)
