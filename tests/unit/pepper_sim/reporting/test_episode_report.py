from dataclasses import replace

import pytest
from pepper_sim.episodes.result import EpisodeOutcome, EpisodeResult
from pepper_sim.reporting.episode_report import render_episode_report
from pepper_sim.reporting.trace_recorder import TraceRecorder
from pepper_sim.simulator import Simulator
from support.scenes import DRIFT_FREE_PARAMETERS, create_room_scene

CONTACT_FREE_RESULT = EpisodeResult(EpisodeOutcome.ARRIVED, 0.1, 0.0, [], 0, 0.3, None, 0)


def render_ground_truth_report(result=CONTACT_FREE_RESULT, speech=None):
    """Render the report of one step that was recorded without a stack, as in a ROS run."""
    scene = create_room_scene()
    recorder = TraceRecorder()
    recorder.record_step(Simulator(scene, 0, DRIFT_FREE_PARAMETERS), "drive", speech)
    return render_episode_report(scene, result, recorder, is_gazebo=False)


def test_render_episode_report_no_contact_says_so():
    assert "Contacts: touched nothing." in render_ground_truth_report()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"outcome": EpisodeOutcome.COLLIDED}, "the base collided"),
        ({"walked_into_count": 1}, "a person walked into the base"),
    ],
)
def test_render_episode_report_base_contact_is_reported(changes, expected):
    report = render_ground_truth_report(replace(CONTACT_FREE_RESULT, **changes))
    assert expected in report
    assert "touched nothing" not in report


def test_render_episode_report_without_estimates_omits_their_legend():
    assert "laser beams and mapped points" not in render_ground_truth_report()


def test_render_episode_report_markup_in_speech_is_escaped():
    assert "<em>" not in render_ground_truth_report(speech="<em>Excuse me</em>")
