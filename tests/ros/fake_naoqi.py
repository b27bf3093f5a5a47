"""A `qi` session on loopback that serves the NAOqi methods which robot_link and the dead-man call."""

import qi

# The return value of each method, by service.
RETURN_VALUES = {
    "ALMotion": {
        "move": None,
        "wakeUp": None,
        "robotIsWakeUp": True,
        "setAngles": None,
        "setBreathEnabled": None,
        "setIdlePostureEnabled": None,
        "setMoveArmsEnabled": None,
        "setExternalCollisionProtectionEnabled": None,
    },
    "ALAutonomousLife": {"getState": "solitary", "setState": None},
    "ALTextToSpeech": {"getAvailableLanguages": ["English", "French"], "setLanguage": None},
    "ALRobotPosture": {"goToPosture": True},
}


class FakeMemory:
    """ALMemory as a dict."""

    def __init__(self):
        self.data = {}

    def insertData(self, key, value):  # noqa: N802
        self.data[key] = value

    def getData(self, key):  # noqa: N802
        return self.data[key]


class FakeNaoqi:
    """Records each call, except those of ALMemory, in `calls` as (method name, *arguments)."""

    def __init__(self, on_call=lambda *_: None):
        """Start listening on a free port. `on_call(method_name, *arguments)` runs on a thread of `qi`."""
        self.calls = []
        self.memory = FakeMemory()
        self._on_call = on_call
        self.session = qi.Session()
        self.session.listenStandalone("tcp://127.0.0.1:0")
        self.url = self.session.endpoints()[-1]
        self.port = int(self.url.rpartition(":")[2])
        self._services = {name: self._create_service(return_values) for name, return_values in RETURN_VALUES.items()}
        self._services["ALMemory"] = self.memory
        for name, service in self._services.items():
            self.session.registerService(name, service)

    def get_calls(self, method_name):
        """Return the arguments of each call of one method, oldest first."""
        return [call[1:] for call in self.calls if call[0] == method_name]

    @property
    def unprotected_arms(self):
        """The names of the arms whose collision protection was last disabled."""
        is_enabled_by_arm = dict(self.get_calls("setExternalCollisionProtectionEnabled"))
        return {arm for arm, is_enabled in is_enabled_by_arm.items() if not is_enabled}

    def _create_service(self, return_values):
        methods = {name: self._create_method(name, value) for name, value in return_values.items()}
        return type("Service", (), methods)()

    def _create_method(self, name, return_value):
        def record_call(_, *arguments):
            self.calls.append((name, *arguments))
            self._on_call(name, *arguments)
            return return_value

        return record_call


def start_dead_man(harness, naoqi):
    """Start dead_man.py against `naoqi`, and wait until it has written its counter."""
    harness.spawn_dead_man(naoqi)
    harness.wait_until(lambda: "PepperNav/DeadMan" in naoqi.memory.data)
