"""The `codecurve` program."""

import atexit
import gc

from codecurve.basics import interrupts


def main() -> None:
    with interrupts.reported():
        # Looking for garbage among the libraries' objects, as they load and again at exit, takes a tenth of a run.
        gc.disable()
        from codecurve import cli

        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
        cli.main()


if __name__ == "__main__":
    main()
