"""The navigator's services that disable touching, and that hand the head or the arms over to other nodes."""

from collections.abc import Callable
from typing import Any

from std_srvs.srv import SetBool

from pepper_runtime.nodes.adapters.joint_publisher import JointPublisher
from pepper_runtime.nodes.common.lifecycle_node import PepperNode


class JointOwnership:
    """Serves `~/allow_touch`, `~/lend_head` and `~/lend_arms`.

    Attributes:
        is_head_released: Whether another node owns the head.
    """

    def __init__(
        self,
        node: PepperNode[Any],
        joint_publisher: JointPublisher,
        is_touch_configured: bool,
        is_gesture_active: Callable[[], bool],
    ) -> None:
        """Create the services. `is_touch_configured` is the parameter `touch`, which no service can raise to true."""
        self.is_head_released = False
        self._are_arms_released = False
        self._is_touch_configured = is_touch_configured
        self._is_touch_enabled = is_touch_configured
        self._joint_publisher = joint_publisher
        self._is_gesture_active = is_gesture_active
        node.create_service(SetBool, "~/allow_touch", self._set_touch_enabled)
        node.create_service(SetBool, "~/lend_head", self._set_head_released)
        node.create_service(SetBool, "~/lend_arms", self._set_arms_released)

    @property
    def is_touch_allowed(self) -> bool:
        """Whether touching is enabled and the navigator owns both the head and the arms."""
        return self._is_touch_enabled and not self.is_head_released and not self._are_arms_released

    def _set_touch_enabled(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if request.data and not self._is_touch_configured:
            return SetBool.Response(message="the parameter touch is false; it can be enabled only at launch")
        self._is_touch_enabled = request.data
        return SetBool.Response(success=True)

    def _set_head_released(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        self.is_head_released = request.data
        return SetBool.Response(success=True)

    def _set_arms_released(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if self._is_gesture_active():
            return SetBool.Response(message="a touch gesture is active; call again when the arm has retracted")
        if self._are_arms_released and not request.data:
            self._joint_publisher.move_to_rest()
        self._are_arms_released = request.data
        return SetBool.Response(success=True)
