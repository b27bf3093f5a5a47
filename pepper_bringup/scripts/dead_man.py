#!/usr/bin/env python
"""Runs on the robot, and stops it within 300 ms of pepper-nav's last heartbeat. Usage: dead_man.py [URL]

naoqi_driver2 has no watchdog: if the gate or the driver exits, or WiFi fails, NAOqi keeps the last velocity
indefinitely. This file is standalone and compatible with NAOqi's Python 2.7. It opens no port, and communicates only
through ALMemory.
"""

import os
import sys
import time

import qi

HEARTBEAT_KEY = "PepperNav/Heartbeat"  # [counter, name of the extended arm or ""], written by robot_link
REST_POSTURE_KEY = "PepperNav/RestPosture"  # [joint names, angles in rad, speed fraction], written by robot_link
DEAD_MAN_COUNTER_KEY = "PepperNav/DeadMan"  # incremented by this script, so that robot_link can tell that it runs
DISARMED_HEARTBEAT = [0, ""]  # pepper-nav is not controlling the robot, so other software may move it
COUNTER_MODULUS = 1000000
HEARTBEAT_TIMEOUT_S = 0.23  # two polls and their calls use the remainder of the 300 ms
POLL_PERIOD_S = 0.02
DEFAULT_URL = "tcp://127.0.0.1:9559"


def get_monotonic_time_s():
    # type: () -> float
    """Return the elapsed real time of os.times, which is the only monotonic clock in Python 2.7."""
    return os.times()[4]


def log_message(text):
    # type: (str) -> None
    """Write one line to standard error."""
    sys.stderr.write("dead-man: " + text + "\n")


def stop_robot(memory, motion, extended_arm):
    # type: (qi.Object, qi.Object, str) -> None
    """Stop the base. If `extended_arm` is not empty, restore its collision protection and retract it."""
    motion.move(0.0, 0.0, 0.0)
    if extended_arm:
        motion.setExternalCollisionProtectionEnabled(extended_arm, True)
        motion.setAngles(*memory.getData(REST_POSTURE_KEY))


def run_watchdog(memory, motion):
    # type: (qi.Object, qi.Object) -> None
    """Poll the heartbeat forever, and stop the robot when it times out.

    The stop is repeated after every further timeout, in case a delayed velocity command reaches NAOqi.
    """
    memory.insertData(HEARTBEAT_KEY, DISARMED_HEARTBEAT)
    previous_heartbeat = DISARMED_HEARTBEAT
    extended_arm = ""
    timer_start_s = get_monotonic_time_s()
    has_logged_stop = False
    counter = 0
    while True:
        heartbeat = memory.getData(HEARTBEAT_KEY)
        if heartbeat != previous_heartbeat:
            previous_heartbeat = heartbeat
            extended_arm = heartbeat[1]
            timer_start_s = get_monotonic_time_s()
            has_logged_stop = False
        elif heartbeat != DISARMED_HEARTBEAT and get_monotonic_time_s() - timer_start_s >= HEARTBEAT_TIMEOUT_S:
            stop_robot(memory, motion, extended_arm)
            if not has_logged_stop:
                log_message("the heartbeat has ended; the robot is stopped")
            extended_arm = ""
            timer_start_s = get_monotonic_time_s()
            has_logged_stop = True
        counter += 1
        memory.insertData(DEAD_MAN_COUNTER_KEY, counter % COUNTER_MODULUS)
        time.sleep(POLL_PERIOD_S)


def main():
    # type: () -> None
    """Connect to NAOqi and run the watchdog. The base is also stopped when this script exits."""
    session = qi.Session()
    session.connect(sys.argv[1] if len(sys.argv) > 1 else DEFAULT_URL)
    memory = session.service("ALMemory")
    motion = session.service("ALMotion")
    log_message("watching")
    try:
        run_watchdog(memory, motion)
    finally:
        motion.move(0.0, 0.0, 0.0)


if __name__ == "__main__":
    main()
