"""The two responses to the exit of a process: respawn it, or shut the launch down."""

from typing import Any

from launch import Action, LaunchContext
from launch.actions import Shutdown
from launch.events.process import ProcessExited
from pepper_model.errors import BAD_INPUT_EXIT_STATUS, InputError

from pepper_bringup.environment import RESPAWN_DELAY_S

RESPAWN_OPTIONS: dict[str, Any] = {"respawn": True, "respawn_delay": RESPAWN_DELAY_S}


def handle_required_process_exit(event: ProcessExited, context: LaunchContext) -> Action | None:
    """Shut the launch down. This is the `on_exit` handler of the robot link and of the simulators.

    Raises:
        InputError: If the process rejected its input, so that `ros2 launch` exits with a nonzero status.
    """
    if context.is_shutdown:
        return None
    if event.returncode == BAD_INPUT_EXIT_STATUS:
        raise InputError(f"{event.process_name} could not start; see its error message above")
    return Shutdown(reason=f"{event.process_name} has exited")
