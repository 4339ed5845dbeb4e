"""The help is short enough to read, and --help-all leaves nothing out."""

import re

from support import call, commands_in_help


def flags(text):
    return set(re.findall(r"^ +(?:-h, +)?(--[a-z0-9-]+)", text, re.M))


def test_every_command_stands_under_a_question():
    groups = re.findall(r"^\S.*\?\n((?:  .*\n)+)", call("--help").stdout, re.M)
    grouped = re.findall(r"^  ([a-z-]+)  ", "".join(groups), re.M)
    assert grouped == commands_in_help() and len(grouped) == 22


def test_the_usual_flags_fit_on_a_screen_and_the_rest_are_listed():
    for command in commands_in_help():
        usual, everything = (call(command, flag).stdout for flag in ("--help", "--help-all"))
        assert len(usual.splitlines()) <= 60, command
        assert flags(usual) <= flags(everything), command
        assert flags(usual) == flags(everything) or "--help-all" in usual, command
    assert "--kmnc-sections" in flags(call("fuzz", "--help-all").stdout)
