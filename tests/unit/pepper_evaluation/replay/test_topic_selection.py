import pytest
from pepper_evaluation.replay.bag_reader import BagReader
from pepper_evaluation.replay.topic_selection import select_topics
from pepper_model.errors import InputError
from support.bags import NON_IMAGE_TOPICS, filter_entries, write_test_bag


@pytest.fixture
def two_robot_bag(tmp_path):
    entries = filter_entries(*NON_IMAGE_TOPICS)[:9]
    entries = [entry._replace(topic=f"/{robot}{entry.topic}") for entry in entries for robot in ("a", "b")]
    return BagReader(write_test_bag(tmp_path, entries), tmp_path)


def test_select_topics_one_override_selects_its_namespace(two_robot_bag):
    topics = select_topics(two_robot_bag, {"scan": "b/laser"})
    assert {topic.name for topic in topics.values()} == {"/b/laser", "/b/odom", "/b/joint_states"}


def test_select_topics_override_of_wrong_type_lists_alternatives(two_robot_bag):
    with pytest.raises(InputError, match=r"--odom: .* on /a/laser.*\n  /a/odom"):
        select_topics(two_robot_bag, {"odom": "/a/laser"})


def test_select_topics_no_scan_and_no_depth_lists_all_topics(two_robot_bag):
    with pytest.raises(InputError, match=r"no laser scan and no depth image\. It has:\n  /a/joint_states"):
        select_topics(two_robot_bag, {"scan": "none", "odom": "/a/odom"})
