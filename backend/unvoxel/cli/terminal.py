"""What the commands share: options as flags, and safe printing."""

import argparse
import errno
import os
import sys
from dataclasses import fields
from typing import Any


def say(line: str, stream: Any = None) -> None:
    """Print a line that holds users' names, whatever they contain and whatever the terminal can show."""
    stream = stream or sys.stdout
    text = "".join(
        letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1] for letter in line
    )
    try:
        print(
            text.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True
        )
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # A closed pipe gives the latter on Windows.
            raise
        # The reader has left, as `head` does. The work goes on unheard.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def add_options(parser: argparse.ArgumentParser, options: type, only: tuple[str, ...] = ()) -> None:
    """A flag for each field of the dataclass `options`, or for `only` some."""
    for option in (each for each in fields(options) if each.name in only or not only):
        rule = option.metadata
        settings: dict[str, Any] = {"default": option.default, "help": rule["help"].replace("%", "%%")}
        if rule["kind"] is bool:
            settings["action"] = argparse.BooleanOptionalAction
        elif rule["kind"] is tuple:
            settings |= {"type": lambda text: tuple(map(str.strip, text.split(","))), "metavar": "A,B"}
        else:
            settings |= {"type": rule["kind"], "choices": rule.get("choices")}
            if "choices" not in rule:
                settings["metavar"] = rule.get("metavar", {int: "N", float: "X", str: "NAME"}[rule["kind"]])
        if option.default not in (None, ()):
            settings["help"] += " (default: %(default)s)"
        parser.add_argument(f"--{option.name.replace('_', '-')}", **settings)


def chosen_options(args: argparse.Namespace, options: type) -> dict[str, Any]:
    return {option.name: getattr(args, option.name) for option in fields(options)}
