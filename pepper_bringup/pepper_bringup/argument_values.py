"""Validation of launch arguments, and typed access to their values."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from pepper_model.errors import InputError

from pepper_bringup.arguments import PASSWORD_VARIABLE, LaunchArgument


class ArgumentValues(dict[str, str]):
    """The value of each argument that the running launch file declares, by name."""

    def is_enabled(self, name: str) -> bool:
        """Return the value of a boolean argument."""
        return self[name] == "true"

    def parse_unsigned_integer(self, name: str) -> int:
        """Return the value of an integer argument, or raise `InputError`."""
        if not self[name].isdecimal():
            raise InputError(f"{name}: is '{self[name]}', but must be a non-negative integer")
        return int(self[name])

    def resolve_file(self, name: str) -> str:
        """Return the absolute path of a file argument, or "" if it is empty. Raise `InputError` if it is no file."""
        if not self[name]:
            return ""
        path = Path(self[name]).expanduser()
        if not path.is_file():
            raise InputError(f"{name}: {self[name]} is not a file")
        return str(path.absolute())

    def resolve_scenario(self) -> str:
        """Return the absolute path of the scenario file, or a bare name, which selects a built-in scenario."""
        scenario = self["scenario"]
        is_builtin_name = scenario.replace("-", "").isalpha() and not Path(scenario).is_file()
        return scenario if is_builtin_name else self.resolve_file("scenario")


def validate_argument_name(name: str, arguments: Mapping[str, LaunchArgument]) -> None:
    """Raise `InputError` if `name` is not declared. `ros2 launch` itself ignores a misspelled argument."""
    if name == "password":
        raise InputError(
            f"password: launch arguments are visible in the process list; put it in the variable {PASSWORD_VARIABLE}"
        )
    if name not in arguments:
        close_matches = get_close_matches(name, arguments, n=1)
        hint = f"did you mean '{close_matches[0]}'?" if close_matches else f"choose from {', '.join(arguments)}"
        raise InputError(f"there is no launch argument '{name}'; {hint}")


def parse_argument_values(raw_values: Mapping[str, str], arguments: Mapping[str, LaunchArgument]) -> ArgumentValues:
    """Return the values of the declared `arguments`, with choices validated and converted to lower case."""
    return ArgumentValues({name: _parse_value(name, raw_values[name], arguments[name]) for name in arguments})


def _parse_value(name: str, value: str, argument: LaunchArgument) -> str:
    if not argument.choices:
        return value
    if value.lower() not in argument.choices:
        raise InputError(f"{name}: is '{value}', but must be {' or '.join(argument.choices)}")
    return value.lower()
