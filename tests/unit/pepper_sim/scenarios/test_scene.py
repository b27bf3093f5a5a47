import cv2
import numpy as np
import pytest
from pepper_model.errors import InputError
from pepper_sim.scenarios.scene import Scene
from support.scenes import write_keep_out_mask

ROOM = "room: [8, 6]\nrobot: {start: [1, 1, 0], goal: [7, 5]}\n"
# Later releases must still read this file of format version 1.
FORMAT_1 = """\
version: 1
room: [18, 10]
robot: {start: [1, 1, 0], goal: [9, 4]}
time_limit: 300
obstacles:
  - {type: table, pose: [4, 2, 0.3], size: [1.2, 0.8], height: 0.74}
  - {type: box, pose: [6, 1, 0], size: [0.5, 0.5], height: 0.4}
  - {type: cylinder, position: [7, 3], radius: 0.15, height: 1.7}
people:
  - {pose: [8, 4, 0], yields_to: touch}
  - {pose: [3, 5, 1.6], yields_to: nothing, height: 1.1}
  - {path: [[2, 8], [9, 8]], speed: 1.2, aware: false}
recorded_people: {file: obsmat.txt, start_time: 0.4}
"""
NESTED_ALIASES = "a0: &a0 {x: 0}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
TRAJECTORIES = "".join(f"{10 * step} 7 {12 + step} 0 3 0 0 0\n" for step in range(5))
MAP_YAML = "image: map.png\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"


def load_scene(directory, content):
    (directory / "obsmat.txt").write_text(TRAJECTORIES)
    (directory / "scene.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return Scene.from_file(directory / "scene.yaml")


def test_from_file_format_1_loads_all_obstacles_and_people(tmp_path):
    scene = load_scene(tmp_path, FORMAT_1)
    person_heights_m = [scene.solids["top"][scene.solids["owner_index"] == index].max() for index in range(4)]
    assert scene.furniture["top"] == pytest.approx([0.74, 0.71, 0.71, 0.71, 0.71, 0.4, 1.7])
    assert person_heights_m == [1.72, 1.1, 1.72, 1.72]
    assert list(scene.people["is_aware"]) == [True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        ROOM.replace("\n", "\r\n"),
        ROOM.encode("utf-8-sig"),
        ROOM.encode("utf-16"),
        ROOM.replace("[8, 6]", "[8e0, '6']"),
        ROOM.replace("[8, 6]", "[08, 6.]"),
        ROOM.replace(": ", ":\t"),
        f"---\n{ROOM}people:\n  # no entries\n",
    ],
)
def test_from_file_encoding_or_formatting_variant_gives_the_same_scenario(tmp_path, content):
    assert load_scene(tmp_path, content).scenario == load_scene(tmp_path, ROOM).scenario


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "key: value"),
        (ROOM + "peple: []", "peple: unknown key; did you mean `people`"),
        (ROOM + "room: [3, 3]", "line 3: `room` is given twice"),
        (ROOM + "map: x.yaml", "give one of them"),
        (ROOM + "people:\n\t- {}", "line 4: .* spaces"),
        (ROOM + "people: [{pose: [3, 3, 0], yields_to: shove}]", r"people\[0\].yields_to: .*'speech'"),
        (ROOM + "people: [{pose: [3, 3, 0], height: 175}]", r"people\[0\].height: .*2.4"),
        (ROOM + "people: [{speed: 1}]", "either `pose`"),
        (ROOM + "people: [{path: [[3, 3], [4, 4]], lying: true}]", "cannot walk"),
        (ROOM + "people: [{pose: [3, 3, 0], seat: chair, lying: true}]", "not both"),
        (ROOM + "people: [{pose: [30, 3, 0]}]", r"people\[0\].pose: .* off the map"),
        (ROOM + "obstacles: [{type: sofa}]", r"obstacles\[0\]: .*'table'"),
        (ROOM + "obstacles: [{type: box, pose: [1, 1.3, 0], size: [1, 1], height: 1}]", "robot.start: .* overlap"),
        (ROOM + "obstacles: [{type: box, pose: [4, 4, 0], size: [1, 1], height: 1, bottom: 2}]", "2 is not below 1"),
        (ROOM + "time_limit: .nan", "time_limit"),
        (ROOM + "time_limit: 1:30", "time_limit"),
        (ROOM + "version: 2", "version"),
        (ROOM + "recorded_people: {file: scene.yaml}", "recorded_people.file: .* eight numbers"),
        (ROOM + "recorded_people: {file: obsmat.txt, start_time: 99}", "earlier start_time"),
        pytest.param(ROOM + "people: " + "[" * 500, "nested", id="nesting"),
        pytest.param(ROOM + NESTED_ALIASES, "more than 300,000 values", id="aliases"),
        (ROOM + "people: &all [*all]", "aliases"),
        pytest.param(
            ROOM + "people: [&one {pose: [3, 3, 0]}" + ", *one" * 500 + "]", "people: .* at most 500", id="count"
        ),
        (ROOM + "time_limit:", "time_limit: is empty"),
        (ROOM.replace("[7, 5]", "[7,5, 5]"), "robot.goal: should be 2 numbers"),
        (ROOM.replace("[7, 5]", "[70, 5]"), "robot.goal: .* off the map"),
        (ROOM.replace("1, 0]", "1, 90]"), r"robot.start\[2\]: .*radians"),
        (ROOM.replace("room: [8, 6]", "map: gone.yaml"), r"map: .*gone\.yaml: cannot be read"),
        (ROOM.encode() + b"# caf\xe9", "UTF-8"),
    ],
)
def test_from_file_invalid_scenario_names_the_file_the_key_and_the_remedy(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"scene\.yaml: .*{message}"):
        load_scene(tmp_path, content)


def test_from_file_capitalized_keyword_alias_and_home_path_are_accepted(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    boxes = "obstacles: [&b {type: Box, pose: [4, 4, 0], size: [1, 1], height: 1}, {<<: *b, height: 2}]\n"
    scene = load_scene(tmp_path, ROOM + boxes + "recorded_people: {file: ~/obsmat.txt}")
    assert list(scene.furniture["top"]) == [1, 2]
    assert len(scene.people) == 1


def test_from_file_goal_in_a_keep_out_zone_is_rejected(tmp_path):
    write_keep_out_mask(tmp_path, (6, 4), (8, 6))
    with pytest.raises(InputError, match=r"robot\.goal: \(7, 5\) is in a keep-out zone"):
        load_scene(tmp_path, ROOM + "keep_out: mask.yaml")


@pytest.mark.parametrize("is_mapped", [False, True])
def test_scene_thin_box_is_on_the_map_only_if_mapped(tmp_path, is_mapped):
    box = f"obstacles: [{{type: box, pose: [4.01, 3.01, 0], size: [0.01, 1], height: 1, mapped: {is_mapped}}}]"
    assert load_scene(tmp_path, ROOM + box).map.get_values(np.array((4.01, 3.01))) == is_mapped


@pytest.mark.parametrize(
    ("start", "goal", "message"),
    [
        ((2.2, 2.8, 0), (1.3, 2.3), r"robot\.start: .* inside a wall"),
        ((1.3, 2.3, 0), (1.7, 2.8), r"robot\.goal: .* unknown space"),
        ((-5, 2.3, 0), (1.3, 2.3), r"robot\.start: .* off the map"),
        ((1.3, 2.3, 0), (1.3, 9), r"robot\.goal: .* off the map"),
    ],
)
def test_from_map_start_or_goal_not_on_free_floor_is_rejected(tmp_path, start, goal, message):
    cv2.imwrite(str(tmp_path / "map.png"), np.array([[254, 205, 0], [254, 254, 254]], np.uint8))
    (tmp_path / "map.yaml").write_text(MAP_YAML)
    with pytest.raises(InputError, match=message):
        Scene.from_map(tmp_path / "map.yaml", start, goal)
