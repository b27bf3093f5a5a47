PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# A sourced ROS 2 puts pytest plugins on PYTHONPATH, and .venv lacks their dependencies.
PYTEST := env -u PYTHONPATH $(BIN)/pytest

.PHONY: demo docs test test-ros test-gazebo test-install lint bench bench-hands bench-ros bench-peers bench-gazebo soak

demo: .venv/installed-demo
	$(BIN)/pepper-nav demo

test: .venv/installed-test .venv/qibullet
	$(PYTEST) --numprocesses 2 --dist worksteal

docs: .venv/installed-demo
	$(BIN)/python docs/generate.py

test-ros:
	tests/ros/run

test-gazebo: .venv/installed-test
	$(BIN)/pepper-nav backbone
	tests/gazebo/run $(PYTEST) tests/gazebo

test-install:
	PYTHON=$(PYTHON) tests/install/run

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-bench
	$(BIN)/python benchmarks/simulator_speed.py
	$(BIN)/pepper-nav backbone
	$(BIN)/python benchmarks/command_cost.py

bench-hands: .venv/installed-demo
	$(PYTHON) -m venv .venv/mediapipe && .venv/mediapipe/bin/pip install --quiet mediapipe==0.10.14
	$(BIN)/pepper-nav backbone
	$(BIN)/python benchmarks/detector_speed.py "$${PEPPER_NAV_DATA:-../shared/data}" .venv/mediapipe/bin/python

bench-ros:
	tests/ros/run sh -c 'pepper-nav backbone && PYTHONPATH=$$PYTHONPATH:tests/ros python benchmarks/ros_cost.py'

bench-peers:
	tests/ros/run sh -ec 'cd benchmarks/peers; export PEPPER_NAV_DATA=$(abspath $(or $(PEPPER_NAV_DATA),../shared/data)); \
		out=$(CURDIR)/out/peers; python run.py --out $$out/drive.jsonl --jobs $$(nproc); \
		for peer in mppi dwb; do python run.py $$peer.yaml --out $$out/$$peer.jsonl; done; python compare.py $$out'

bench-gazebo:
	tests/ros/run sh -ec 'pepper-nav backbone; runs="python benchmarks/launched_runs.py gazebo"; \
		$$runs $(or $(PEPPER_NAV_DATA),../shared/data)/../scenarios/robocup-doorway.yaml --out out/gazebo/doorway; \
		$$runs clutter localisation:=simulated --episodes 50 --out out/gazebo/clutter'

soak:
	tests/ros/run sh -c 'OPENBLAS_NUM_THREADS=1 PYTHONPATH=$$PYTHONPATH:tests/ros python benchmarks/soak/run.py $(SOAK)'

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The tests read one URDF from this wheel. It is not installed, because its meshes have their own license.
.venv/qibullet: | $(BIN)/python
	$(BIN)/python -m pip download --quiet --no-deps --dest $@ qibullet==1.4.6

.venv/installed-test: EXTRAS := [dev,train,cuda,register]
.venv/installed-bench: EXTRAS := [bench,train]
.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.$(EXTRAS)'
	touch $@
