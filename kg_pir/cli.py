"""The command line's entry. It imports little, so that --help is quick; `commands` does the work."""

import logging
import os
import signal
import sys
from collections.abc import Sequence

from kg_pir.commands.arguments import parser
from kg_pir.errors import KgPirError


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    # Dask logs tracebacks when it loses its scheduler, which the command tells in a line.
    logging.getLogger("distributed.client").disabled = not os.environ.get("KG_PIR_DEBUG")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        from kg_pir.commands.running import run

        return run(options)
    except KgPirError as error:
        print(f"kg-pir: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"kg-pir: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
