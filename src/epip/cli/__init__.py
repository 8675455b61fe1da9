"""The command line: options in, one call of the library, results and progress out."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import (
    App,
    CycloptsError,
    Group,
    MissingArgumentError,
    Parameter,
    UnusedCliTokensError,
)

from epip.cli import (
    compare,
    count,
    demo,
    evaluate,
    explain,
    features,
    fetch,
    info,
    label,
    plot,
    predict,
    report,
    train,
    update,
    variants,
)
from epip.cli.terminal import reporting, say_error
from epip.errors import EpipError

app = App(
    name="epip",
    help="Which gene does each enhancer act on in your sample?\n\n"
    "`epip predict --track ATAC=peaks.narrowPeak -o links.tsv`",
    version=lambda: version("epip"),
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Links": (
        predict.predict,
        compare.compare,
        variants.variants,
        explain.explain,
        plot.plot,
        report.report,
    ),
    "Models": (
        train.train,
        update.update,
        evaluate.evaluate,
        info.info,
        features.features,
        label.label,
    ),
    "Data": (count.count, demo.demo, fetch.fetch),
}
for title, commands in _COMMANDS.items():
    group = Group.create_ordered(title)
    for place, command in enumerate(commands):
        app.command(command, group=group, sort_key=place)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        with reporting():
            app(arguments, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        say_error(_usage_problem(error))
        return 2
    except EpipError as error:
        say_error(str(error))
    except BrokenPipeError:
        # The reader has what it wanted. Python must not flush into the closed pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        say_error(f"{error.filename or 'The output'}: {error.strerror or error}.")
    except MemoryError:
        say_error("Out of memory. Give the job more, or use fewer --threads.")
    except KeyboardInterrupt:
        say_error("Interrupted. No file was left half written.")
        return 130
    else:
        return 0
    return 1


def _usage_problem(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return (
            f"{error.unused_tokens[0]!r} belongs to no option. Commands start from peak files, not "
            "from another command's result: give each as --track ATAC=FILE."
        )
    if isinstance(error, MissingArgumentError) and error.argument is not None:
        return f"{error.argument.name} is missing, or has no value. See --help."
    return str(error)
