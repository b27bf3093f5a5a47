"""Drives the ROS nodes among furniture and people, injects random faults, and checks the reactions. See `make soak`."""

import argparse
import os
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import rclpy
from fault_injection import FaultInjector, InjectedFault
from goal_sequencer import GoalSequencer
from harness import ERROR
from monitor import MONITORED_PROCESSES, Monitor
from pepper_bringup.environment import get_process_environment
from pepper_evaluation.suites.unfreeze import is_gentle_touch
from pepper_runtime.nodes.common.executor import freeze_gc
from pepper_runtime.nodes.common.lifecycle_node import INACTIVE_MESSAGE
from system_under_test import NODE_NAMES, SystemUnderTest

MAX_STOP_DELAY_S = 0.3
RECOVERY_TIMEOUT_S = 60.0
MAX_MEMORY_GROWTH_FRACTION = 0.02
MEAN_FAULT_INTERVAL_S = 8.0
MAX_INJECTION_JITTER_S = 1.0
GESTURE_TRIGGER_PROBABILITY = 0.5  # Gestures are brief, so this fraction of the faults is injected as one starts.
DELAY_BETWEEN_ROUNDS_S = 1.0
PAUSE_DETECTION_DELAY_S = 0.1  # The monitor records a pause only in its next timer callback.
SPIN_TIMEOUT_S = 0.02
# These are fractions of the run. A leak appears only in a long-lived process, so processes are killed only early.
KILL_PHASE_END = 0.4
EARLY_MEMORY_WINDOW = (0.5, 0.6)
LATE_MEMORY_WINDOW = (0.9, 1.0)


class SoakTest:
    """Injects one fault at a time, and collects the failures."""

    def __init__(self, system: SystemUnderTest, duration_s: float, seed: int, fault_pattern: str) -> None:
        """Start to drive and to monitor. Only the faults whose name matches the regex `fault_pattern` are used."""
        self._system = system
        self._duration_s = duration_s
        self._rng = random.Random(seed)
        self._sequencer = GoalSequencer(system)
        all_faults = FaultInjector(system, self._sequencer).list_faults()
        self._faults = [fault for fault in all_faults if re.search(fault_pattern, fault.name)]
        self._monitor = Monitor(system)
        self._injection_counts: Counter[str] = Counter()
        self._gesture_injection_count = 0
        # For a robot that was moving: the times from when each fault could be detected until zero velocity.
        self._stop_delays_s: dict[str, list[float]] = defaultdict(list)
        self._failures: list[str] = []

    def run(self) -> None:
        """Inject faults until the duration has passed."""
        freeze_gc()
        for fault in self._iter_shuffled_faults():
            self._wait_for_injection_time()
            self._inject_fault(fault)
            self._wait_for_recovery(fault)

    def print_report(self) -> bool:
        """Print the statistics and the failures, and return whether the test passed."""
        self._print_fault_table()
        self._print_totals()
        failures = [*self._failures, *self._check_memory_growth(), *self._list_run_failures()]
        for failure in failures:
            print(f"FAILED: {failure}")
        print("failed" if failures else "passed")
        return not failures

    def _iter_shuffled_faults(self) -> Iterator[InjectedFault]:
        """Yield rounds of all faults, each round in a random order."""
        while self._monitor.elapsed_s < self._duration_s:
            for fault in self._rng.sample(self._faults, len(self._faults)):
                end_fraction = KILL_PHASE_END if fault.is_process_kill else 1.0
                if self._monitor.elapsed_s < self._duration_s * end_fraction:
                    yield fault
            self._spin_for(DELAY_BETWEEN_ROUNDS_S)

    def _wait_for_injection_time(self) -> None:
        """Wait for a random time, and then a limited time for the base or an arm to move."""
        system = self._system
        is_triggered_by_gesture = self._rng.random() < GESTURE_TRIGGER_PROBABILITY
        interval_s = self._rng.expovariate(1 / MEAN_FAULT_INTERVAL_S)
        self._spin_until(lambda: is_triggered_by_gesture and system.gate_state.arm, interval_s)
        self._spin_until(lambda: system.is_commanded or system.gate_state.arm, MEAN_FAULT_INTERVAL_S)
        self._spin_for(self._rng.uniform(0.0, MAX_INJECTION_JITTER_S))

    def _inject_fault(self, fault: InjectedFault) -> None:
        """Activate `fault` for a random duration, and check the diagnostics and the stop."""
        system = self._system
        self._injection_counts[fault.name] += 1
        if system.gate_state.arm:
            self._gesture_injection_count += 1
        self._monitor.log_event(fault.name)
        with fault.create_context():
            start_s = time.monotonic()
            duration_s = self._rng.uniform(*fault.duration_range_s)
            is_reported = self._spin_until(lambda: self._has_diagnostic(fault.expected_diagnostic), duration_s)
            self._spin_for(start_s + duration_s - time.monotonic())
            last_motion_time_s = system.motion.last_motion_time_s
        if not is_reported:
            self._record_failure(f"{fault.name}: /diagnostics did not say '{fault.expected_diagnostic}'")
        if fault.detection_delay_s is not None and last_motion_time_s > start_s:
            self._check_stop_delay(fault.name, start_s + fault.detection_delay_s, last_motion_time_s)

    def _check_stop_delay(self, fault_name: str, detection_time_s: float, stop_time_s: float) -> None:
        """Record the delay between two monotonic times, and a failure if it exceeds `MAX_STOP_DELAY_S`."""
        delay_s = stop_time_s - detection_time_s
        self._stop_delays_s[fault_name].append(delay_s)
        if delay_s > MAX_STOP_DELAY_S:
            self._spin_for(PAUSE_DETECTION_DELAY_S)
            pause_s = self._monitor.get_longest_pause_s(detection_time_s, stop_time_s)
            self._record_failure(
                f"{fault_name}: the stop took {1e3 * delay_s:.0f} ms; the driver paused for {1e3 * pause_s:.0f}"
            )

    def _wait_for_recovery(self, fault: InjectedFault) -> None:
        if not self._spin_until(self._has_recovered, RECOVERY_TIMEOUT_S):
            inhibit_text = self._system.gate_state.veto
            self._record_failure(f"{fault.name}: the stack did not carry on; {self._get_node_errors()} {inhibit_text}")

    def _has_diagnostic(self, text: str) -> bool:
        return any(text in self._system.diagnostics[name][1] for name in NODE_NAMES)

    def _get_node_errors(self) -> dict[str, str]:
        """Return the message of each node that reports an error or has not reported yet."""
        diagnostics = {name: self._system.diagnostics[name] for name in NODE_NAMES}
        return {name: message for name, (level, message) in diagnostics.items() if level in (None, ERROR)}

    def _has_recovered(self) -> bool:
        system = self._system
        is_navigator_active = system.diagnostics["navigator"][1] != INACTIVE_MESSAGE
        return is_navigator_active and not (self._get_node_errors() or system.expected_exits or system.gate_state.veto)

    def _spin_until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Process ROS callbacks, and return whether `condition` became true within `timeout_s` of wall-clock time."""
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            if time.monotonic() >= deadline_s:
                return False
            self._system.executor.spin_once(timeout_sec=SPIN_TIMEOUT_S)
        return True

    def _spin_for(self, duration_s: float) -> None:
        self._spin_until(lambda: False, duration_s)

    def _record_failure(self, text: str) -> None:
        self._failures.append(text)
        self._monitor.log_event(f"FAILED: {text}")

    def _print_fault_table(self) -> None:
        print(f"\n{'fault':32} struck  stops  detectable after, and slowest stop from then (ms)")
        for fault in self._faults:
            delays_s = self._stop_delays_s[fault.name]
            stop_cells = ""
            if delays_s and fault.detection_delay_s is not None:
                stop_cells = f"{len(delays_s):6} {1e3 * fault.detection_delay_s:6.0f} {1e3 * max(delays_s):6.0f}"
            print(f"{fault.name:32} {self._injection_counts[fault.name]:6} {stop_cells}")

    def _print_totals(self) -> None:
        simulator = self._system.simulator
        totals = {
            "minutes": round(self._monitor.elapsed_s / 60, 1),
            "metres": round(self._monitor.distance_m),
            "faults": self._injection_counts.total(),
            "faults in a gesture": self._gesture_injection_count,
            "stops": sum(map(len, self._stop_delays_s.values())),
            **self._sequencer.counts,
            "touches": len(simulator.touches),
            "contacts that people made": simulator.collision_state.walked_into_count,
            "longest pause of the simulator, ms": round(1e3 * self._monitor.get_longest_pause_s()),
        }
        for label, total in totals.items():
            print(f"{label}: {total}")

    def _check_memory_growth(self) -> list[str]:
        """Print the early and the late memory of each process, and return a failure for each that grew."""
        failures = []
        for name in MONITORED_PROCESSES:
            early_mb, late_mb = (
                self._monitor.compute_median_memory_mb(name, start * self._duration_s, end * self._duration_s)
                for start, end in (EARLY_MEMORY_WINDOW, LATE_MEMORY_WINDOW)
            )
            print(f"memory of {name}: {early_mb:.1f} MB, then {late_mb:.1f} MB")
            if not late_mb <= early_mb * (1 + MAX_MEMORY_GROWTH_FRACTION):  # NaN, for no samples, also fails.
                failures.append(f"the memory of {name} grew")
        return failures

    def _list_run_failures(self) -> list[str]:
        """Return the failures that belong to no single fault."""
        failures = [f"{count} {description}" for description, count in self._monitor.violation_counts.items()]
        failures += [f"not gentle: {touch}" for touch in self._system.simulator.touches if not is_gentle_touch(touch)]
        failures += [f"{name} crashed {count} times" for name, count in self._system.crash_counts.items()]
        if not self._sequencer.counts["arrivals"]:
            failures.append("the robot never arrived")
        return failures


def main() -> int:
    """Run the soak test, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="A regular expression for the names of the faults to use")
    parser.add_argument("--out", type=Path, default=Path("out/soak"), help="The directory for the processes' logs")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ.update(get_process_environment("naoqi_driver_node"))  # This process is the driver.
    rclpy.init()
    with closing(SystemUnderTest(arguments.out, arguments.seed)) as system:
        system.start_processes()
        soak_test = SoakTest(system, 60 * arguments.minutes, arguments.seed, arguments.only)
        soak_test.run()
        return 0 if soak_test.print_report() else 1


if __name__ == "__main__":
    exit_status = main()
    sys.stdout.flush()
    os._exit(exit_status)  # rclpy and qi sometimes crash during interpreter shutdown.
