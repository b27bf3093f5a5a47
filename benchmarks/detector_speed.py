"""Compares the hand detector's CPU time per frame with that of MediaPipe Hands, on the same crops.

python benchmarks/detector_speed.py DATA PYTHON

MediaPipe needs an older protobuf, so it runs in a separate process, under the interpreter PYTHON. `make bench-hands`
installs it.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from pepper_evaluation.suites.hand_detection import crop_photo
from pepper_model.jit.record import Array
from pepper_perception.detection.annotations import load_json, parse_coco
from pepper_perception.detection.detector import Detector

ROUND_COUNT = 3
MEDIAPIPE_PROGRAM = """
import sys, time, mediapipe, numpy
frames = numpy.load(sys.argv[1])
hands = mediapipe.solutions.hands.Hands(static_image_mode=True)
hands.process(frames[0])
start_s = time.process_time()
for frame in frames:
    hands.process(frame)
print((time.process_time() - start_s) / len(frames))
"""


def load_test_frames(data_directory: Path) -> Array:
    """Return the RGB crops of the test set. Shape (n, height, width, 3)."""
    annotation_path = data_directory / "hands" / "test" / "annotations.json"
    labels = load_json(annotation_path)
    photos = parse_coco(labels, annotation_path.parent)
    return np.array([crop_photo(photos[crop["image_id"]], crop["rect"]) for crop in labels["crops"]])


def measure_detector_s(detector: Detector, frames: Array) -> float:
    """Return the detector's mean CPU time per frame."""
    start_s = time.process_time()
    for frame in frames:
        detector.detect(frame)
    return (time.process_time() - start_s) / len(frames)


def measure_mediapipe_s(interpreter: str, frames_path: str) -> float:
    """Return MediaPipe's mean CPU time per frame of the .npy file at `frames_path`."""
    command = [interpreter, "-c", MEDIAPIPE_PROGRAM, frames_path]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def main() -> None:
    """Measure both detectors alternately, and print the medians."""
    cv2.setNumThreads(1)
    detector = Detector()
    frames = load_test_frames(Path(sys.argv[1]))
    detector_times_s = []
    mediapipe_times_s = []
    with tempfile.NamedTemporaryFile(suffix=".npy") as frames_file:
        np.save(frames_file.name, frames)
        for _ in range(ROUND_COUNT):
            detector_times_s.append(measure_detector_s(detector, frames))
            mediapipe_times_s.append(measure_mediapipe_s(sys.argv[2], frames_file.name))
    detector_ms = 1e3 * statistics.median(detector_times_s)
    mediapipe_ms = 1e3 * statistics.median(mediapipe_times_s)
    print(f"ours {detector_ms:.1f} ms, MediaPipe Hands {mediapipe_ms:.1f} ms, ratio {detector_ms / mediapipe_ms:.2f}")


if __name__ == "__main__":
    main()
