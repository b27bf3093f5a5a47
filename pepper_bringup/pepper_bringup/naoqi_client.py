"""The NAOqi calls that naoqi_driver2 does not offer: robot preparation, the heartbeat and arm protection."""

from __future__ import annotations

from contextlib import suppress

from pepper_model.errors import InputError
from pepper_model.robot.joints import ARM_RETURN_SPEED_FRACTION, BODY_JOINT_INDICES, JOINT_NAMES, STAND_POSITIONS_RAD

from pepper_bringup.arguments import PASSWORD_VARIABLE

try:
    import qi
except ImportError:  # requirements-ros.txt omits qi on platforms for which it has no wheel.
    qi = None

TCP_PORT = 9559
TLS_PORT = 9503

# ALMemory keys. scripts/dead_man.py repeats them and documents their values.
HEARTBEAT_KEY = "PepperNav/Heartbeat"
REST_POSTURE_KEY = "PepperNav/RestPosture"
DEAD_MAN_COUNTER_KEY = "PepperNav/DeadMan"

_CONNECT_TIMEOUT_MS = 5_000
_CALL_TIMEOUT_MS = 1_000
_SLOW_CALL_TIMEOUT_MS = 60_000  # For calls that move the whole body or load a voice.
_STAND_SPEED_FRACTION = 0.3
_MAX_HEARTBEAT_COUNT = 1_000_000  # The count wraps to 1, because 0 disarms the dead-man.
_DISARMED_HEARTBEAT = [0, ""]
# The arguments of ALMotion.setAngles that return the arms and the torso to the standing posture.
_REST_POSTURE_ARGUMENTS = [
    [JOINT_NAMES[index] for index in BODY_JOINT_INDICES],
    STAND_POSITIONS_RAD[BODY_JOINT_INDICES].tolist(),
    ARM_RETURN_SPEED_FRACTION,
]


def build_naoqi_url(host: str, port: int, password: str) -> str:
    """Return the URL that naoqi_driver2 would use: a password selects TLS, and by default NAOqi 2.9's TLS port."""
    if not password:
        return f"tcp://{host}:{port}"
    tls_port = TLS_PORT if port == TCP_PORT else port
    return f"tcps://{host}:{tls_port}"


class _Authenticator:
    """Implements both libqi's client authenticator and the factory that creates it."""

    def __init__(self, user: str, password: str) -> None:
        self._credentials = {"user": user, "token": password}

    def initialAuthData(self) -> dict[str, str]:  # noqa: N802
        return self._credentials

    def newAuthenticator(self) -> _Authenticator:  # noqa: N802
        return self


class NaoqiClient:
    """One `qi` session with the robot. A blocking call that fails or times out raises `RuntimeError`."""

    def __init__(self, url: str, user: str, password: str) -> None:
        """Connect to NAOqi, or raise `InputError`. An empty `password` disables authentication."""
        if qi is None:
            raise InputError("the package qi is not installed; on Linux it needs x86-64 and Python 3.12 or older")
        self._session = qi.Session()
        if password:
            self._session.setClientAuthenticatorFactory(_Authenticator(user, password))
        try:
            self._session.connect(url, _async=True).value(_CONNECT_TIMEOUT_MS)
            self._memory = self._get_service("ALMemory")
            self._motion = self._get_service("ALMotion")
        except RuntimeError as error:
            self._session.close()
            raise InputError(
                f"cannot reach NAOqi at {url} ({str(error).strip()}); check nao_ip and, on NAOqi 2.9, "
                f"the password in {PASSWORD_VARIABLE}"
            ) from None
        self._heartbeat_count = 0
        self._unprotected_arm = ""
        self._dead_man_counter_future: qi.Future | None = None
        self._memory.insertData(REST_POSTURE_KEY, _REST_POSTURE_ARGUMENTS, _async=True).value(_CALL_TIMEOUT_MS)
        self._set_collision_protection("Arms", is_enabled=True)  # An earlier process may have left it disabled.

    @property
    def is_connected(self) -> bool:
        """Whether the session is still open."""
        return bool(self._session.isConnected())

    def prepare_robot(self) -> None:
        """Wake the robot and stand it up, with every autonomous motion of the head and arms disabled."""
        autonomous_life = self._get_service("ALAutonomousLife")
        if autonomous_life.getState(_async=True).value(_CALL_TIMEOUT_MS) != "disabled":
            autonomous_life.setState("disabled", _async=True).value(_SLOW_CALL_TIMEOUT_MS)
        self._motion.wakeUp(_async=True).value(_SLOW_CALL_TIMEOUT_MS)
        if not self._motion.robotIsWakeUp(_async=True).value(_CALL_TIMEOUT_MS):
            raise InputError("the robot did not wake up; check its stop button, and that no motor is hot")
        self._motion.setBreathEnabled("Body", False, _async=True).value(_CALL_TIMEOUT_MS)
        self._motion.setIdlePostureEnabled("Body", False, _async=True).value(_CALL_TIMEOUT_MS)
        self._motion.setMoveArmsEnabled(False, False, _async=True).value(_CALL_TIMEOUT_MS)
        robot_posture = self._get_service("ALRobotPosture")
        robot_posture.goToPosture("Stand", _STAND_SPEED_FRACTION, _async=True).value(_SLOW_CALL_TIMEOUT_MS)

    def set_language(self, language: str) -> None:
        """Select the voice by NAOqi's name for its language. Raise `InputError` if it is not installed."""
        text_to_speech = self._get_service("ALTextToSpeech")
        installed_languages = text_to_speech.getAvailableLanguages(_async=True).value(_CALL_TIMEOUT_MS)
        if language not in installed_languages:
            raise InputError(
                f"language: the robot has no voice for '{language}'; choose from {', '.join(installed_languages)}"
            )
        text_to_speech.setLanguage(language, _async=True).value(_SLOW_CALL_TIMEOUT_MS)

    def poll_dead_man_counter(self) -> int | None:
        """Return the counter that the previous call requested, and request it again.

        This never blocks, so it cannot delay a heartbeat. It returns None for a pending or failed request.
        """
        previous_future = self._dead_man_counter_future
        if previous_future is not None and not previous_future.isFinished():
            return None
        self._dead_man_counter_future = self._memory.getData(DEAD_MAN_COUNTER_KEY, _async=True)
        if previous_future is None or not previous_future.hasValue():
            return None
        counter: int = previous_future.value()
        return counter

    def send_heartbeat(self, extended_arm: str) -> None:
        """Send one heartbeat without blocking. `extended_arm` is "LArm", "RArm" or "" for none."""
        self._heartbeat_count = self._heartbeat_count % _MAX_HEARTBEAT_COUNT + 1
        self._memory.insertData(HEARTBEAT_KEY, [self._heartbeat_count, extended_arm], _async=True)

    def stop_base(self) -> None:
        """Command zero velocity without blocking."""
        self._motion.move(0.0, 0.0, 0.0, _async=True)

    def set_unprotected_arm(self, arm: str) -> None:
        """Disable NAOqi's external collision protection for `arm` only: "LArm", "RArm" or "" for neither."""
        if self._unprotected_arm and self._unprotected_arm != arm:
            self._set_collision_protection(self._unprotected_arm, is_enabled=True)
            self._unprotected_arm = ""
        if arm and not self._unprotected_arm:
            self._unprotected_arm = arm  # Recorded first, because a call that times out may still take effect.
            self._set_collision_protection(arm, is_enabled=False)

    def close(self, is_arm_extended: bool) -> None:
        """Stop the base, retract an extended arm, and only then disarm the dead-man and disconnect."""
        with suppress(RuntimeError):  # After a failure the dead-man stays armed, times out and does the same.
            self._motion.move(0.0, 0.0, 0.0, _async=True).value(_CALL_TIMEOUT_MS)
            if is_arm_extended or self._unprotected_arm:
                self._motion.setAngles(*_REST_POSTURE_ARGUMENTS, _async=True).value(_CALL_TIMEOUT_MS)
                self.set_unprotected_arm("")
            self._memory.insertData(HEARTBEAT_KEY, _DISARMED_HEARTBEAT, _async=True).value(_CALL_TIMEOUT_MS)
        self._session.close()

    def _get_service(self, name: str) -> qi.Object:
        return self._session.service(name, _async=True).value(_CONNECT_TIMEOUT_MS)

    def _set_collision_protection(self, chain_name: str, is_enabled: bool) -> None:
        self._motion.setExternalCollisionProtectionEnabled(chain_name, is_enabled, _async=True).value(_CALL_TIMEOUT_MS)
