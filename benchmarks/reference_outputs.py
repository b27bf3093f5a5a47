"""Record the outputs of seeded commands, and compare two recordings byte for byte.

A change that must not alter behavior is checked by recording before and after it, on one machine:

    python benchmarks/reference_outputs.py record out/before
    python benchmarks/reference_outputs.py record out/after
    python benchmarks/reference_outputs.py compare out/before out/after

The cases cover every benchmark suite, the shipped scenarios, a replay, and a short training run of every model. They
use only the command line, so any two versions can be compared.
"""

import argparse
import hashlib
import io
import os
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path

import onnx
from pepper_cli.main import app

DATA_DIRECTORY = Path(os.environ.get("PEPPER_NAV_DATA", "../shared/data")).absolute()
FIXTURE_DIRECTORY = Path(__file__).absolute().parents[1] / "tests" / "fixtures" / "version_1"
COMPARED_FILES = ("stdout.json", "result.json", "trace.csv", "validation.csv", "weights.sha256")

# The arguments of `bench`, by case name. The episode counts reach each kind of scene that a suite generates.
BENCH_CASES = {
    "clutter": "clutter --episodes 6",
    "clutter-path": "clutter --episodes 2 --controller path --no-shield",
    "clutter-wifi": "clutter --episodes 2 --conditions wifi",
    "clutter-registered": "clutter --episodes 1 --register-scans",
    "crossing": "crossing --episodes 6",
    "buildings": "buildings --episodes 10",
    "barn": "barn --episodes 6",
    "crowd": "crowd --episodes 4",
    "dense-crowd": "dense-crowd --episodes 1",
    "hazards": "hazards --episodes 16",
    "unfreeze": "unfreeze --episodes 32",
    "unfreeze-paper": "unfreeze --episodes 3 --recovery paper",
    "unfreeze-speech": "unfreeze --episodes 2 --recovery speech",
    "no-touch": "no-touch --episodes 20",
    "reach": "reach --episodes 20",
    "reach-ik": "reach --episodes 20 --controller ik",
    "paper-reach": f"paper-reach --episodes 10 --reach-model {FIXTURE_DIRECTORY}/paper-reach/paper-reach.onnx",
    "paper": "paper --episodes 3",
    "hands": "hands",
}
# The settings file of `train`, by case name. The part of a name before the colon is the policy.
TRAINING_CASES = {
    "drive": "{steps: 8192, worlds: 16}",
    "reach": "{steps: 8192, worlds: 16}",
    "paper-reach": "{steps: 8192, worlds: 16}",
    "wander:ddpg": "{steps: 1100, steps_per_update: 32, validate_every: 1100, validation_episodes: 1}",
    "wander:imitation": "{method: imitation, steps: 1100, steps_per_update: 32, validation_episodes: 1}",
}


def list_cases(scenario_paths: list[Path]) -> dict[str, list[str]]:
    """Return the command-line arguments of each case, by case name."""
    cases = {}
    for scenario in (Path("doorway"), Path("party"), Path("paper-room"), *scenario_paths):
        cases[f"run-{scenario.stem}"] = ["run", str(scenario), "--out", ".", "--no-report"]
    for name, arguments in BENCH_CASES.items():
        cases[f"bench-{name}"] = ["bench", *shlex.split(arguments), "--data", str(DATA_DIRECTORY), "--json", "--jobs=1"]
    for recording in (FIXTURE_DIRECTORY / "recording.mcap", DATA_DIRECTORY / "laser" / "legs.bag"):
        cases[f"replay-{recording.stem}"] = ["replay", str(recording), "--out", "."]
    for name in TRAINING_CASES:
        cases[f"train-{name}"] = ["train", name.partition(":")[0], "--settings", "case.yaml", "--out", "."]
    labels_path = DATA_DIRECTORY / "hands" / "train" / "annotations.json"
    cases["train-hands"] = ["train", "hands", "--labels", str(labels_path), "--steps", "96", "--out", "."]
    return cases


def record_case(name: str, arguments: list[str], output_directory: Path) -> None:
    """Run one command in `output_directory`, which must not exist, and keep its output there."""
    output_directory.mkdir(parents=True)
    if arguments[0] == "train":
        settings = TRAINING_CASES.get(name.removeprefix("train-"), "{}")
        (output_directory / "case.yaml").write_text(settings.replace("}", ", compared_episodes: 0}"))
        # Training changes the thread counts and random state of its process.
        command = [sys.executable, "-c", "from pepper_cli.main import app; app()", *arguments]
        subprocess.run(command, cwd=output_directory, check=True, stdout=subprocess.DEVNULL)
        (model_path,) = output_directory.glob("*.onnx")
        (output_directory / "weights.sha256").write_text(compute_weight_hashes(model_path))
        return
    with chdir(output_directory), redirect_stdout(io.StringIO()) as stdout:
        app(arguments, standalone_mode=False)
    if arguments[0] == "bench":
        (output_directory / "stdout.json").write_text(stdout.getvalue())


def compute_weight_hashes(model_path: Path) -> str:
    """Return the sorted hashes of an ONNX model's initializers, which do not depend on their names."""
    arrays = map(onnx.numpy_helper.to_array, onnx.load(model_path).graph.initializer)
    return "\n".join(sorted(hashlib.sha256(array.tobytes()).hexdigest() for array in arrays))


def compare_recordings(expected_directory: Path, actual_directory: Path) -> bool:
    """Print each file that differs or is missing from one recording, and return whether they are identical."""
    expected = read_outputs(expected_directory)
    actual = read_outputs(actual_directory)
    names = sorted(expected.keys() | actual.keys())
    different_names = [name for name in names if expected.get(name) != actual.get(name)]
    for name in different_names:
        print(f"differs: {name}")
    print(f"{len(names) - len(different_names)} of {len(names)} files are identical")
    return bool(names) and not different_names


def read_outputs(directory: Path) -> dict[Path, bytes]:
    """Return the content of each compared file of a recording, by its relative path."""
    paths = (path for path in directory.glob("*/*") if path.name in COMPARED_FILES)
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    record = commands.add_parser("record")
    record.add_argument("directory", type=Path)
    record.add_argument("--scenarios", type=Path, nargs="*", default=[], help="more scenario files to run")
    record.add_argument("--only", nargs="*", default=[""], help="prefixes of the case names to record")
    compare = commands.add_parser("compare")
    compare.add_argument("directories", type=Path, nargs=2)
    arguments = parser.parse_args()
    if arguments.command == "compare":
        sys.exit(0 if compare_recordings(*arguments.directories) else 1)
    for name, command in list_cases([path.absolute() for path in arguments.scenarios]).items():
        if name.startswith(tuple(arguments.only)):
            print(name, flush=True)
            record_case(name, command, arguments.directory / name)


if __name__ == "__main__":
    main()
