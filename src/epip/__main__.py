"""The program's start. It imports next to nothing, so that an early Ctrl-C is caught too."""

import io
import os
import signal
import sys

_INTERRUPTED = 130


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    def unraisable(fault: "sys.UnraisableHookArgs") -> None:
        # Python ignores an exception in a clean-up of its own, so the signal is sent again.
        if isinstance(fault.exc_value, KeyboardInterrupt):
            threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
        else:
            sys.__unraisablehook__(fault)

    try:
        # Schedulers end jobs with SIGTERM; treating it as Ctrl-C removes partial files.
        signal.signal(signal.SIGTERM, interrupt)
        signal.signal(signal.SIGINT, interrupt)
        import threading

        sys.unraisablehook = unraisable
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
            # Under PYTHONUNBUFFERED, Python drops what a write could not take.
            sys.stdout = open(sys.stdout.fileno(), "w", 1, sys.stdout.encoding, closefd=False)  # noqa: SIM115
        from epip.cli import run

        status = run(sys.argv[1:])
    except BaseException as error:
        # A library that is interrupted while it loads may raise any error.
        if not interrupts and not isinstance(error, KeyboardInterrupt):
            raise
        print("error: Interrupted. No file was left half written.", file=sys.stderr)
        status = _INTERRUPTED
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(status)


if __name__ == "__main__":
    main()
