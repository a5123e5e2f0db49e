"""The library's messages, in the words of the command line."""

import argparse
import re
import shlex

_OPTION = re.compile(
    r"""(?<![\w'"/.-])(?P<name>[a-z_]+)"""
    r"""(?:=(?P<value>"[^"]*"|'[^' ]+'|\{[^}]*\}|True|False|None|\d+(?:\.\d+)?)?|(?= must be ))"""
)


def describe(error: Exception) -> str:
    """An error without Python's codes."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def respell(text: str, parser: argparse.ArgumentParser) -> str:
    """Turn ``max_gap=9`` into ``--max-gap 9``, for each of the parser's options."""
    options = {action.dest: action for action in parser._actions if action.option_strings}

    def spelled(match: re.Match[str]) -> str:
        if match["name"] not in options:
            return match[0]
        flags, value = options[match["name"]].option_strings, match["value"]
        if value in (None, "True", "False"):
            return flags[-1 if value == "False" else 0]
        if value.startswith("{"):
            pairs = re.findall(r'"([^"]*)": "([^"]*)"', value)
            values = [choice if name == "*" else f"{name}={choice}" for name, choice in pairs]
        else:
            values = ["none" if value == "None" else value.strip("\"'")]
        return " ".join(f"{flags[0]} {shlex.quote(each)}" for each in values)

    return _OPTION.sub(spelled, text)
