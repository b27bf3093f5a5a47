"""Checks the chain of transforms from the map to the base."""

from collections import defaultdict
from collections.abc import Iterator

from pepper_runtime.check_result import CheckLevel, CheckResult
from pepper_runtime.inputs.message_conversion import normalize_frame_id
from pepper_runtime.inputs.transform_tree import TransformTree
from pepper_runtime.nodes.common.topics import ODOMETRY, TF, TF_STATIC
from pepper_runtime.nodes.doctor.topic_sampler import TopicSampler


def check_transforms(sampler: TopicSampler, base_frame: str) -> Iterator[CheckResult]:
    """Check that no frame has two parents, and that `map`, the odometry frame and `base_frame` are connected."""
    tree = TransformTree()
    parents_by_child = defaultdict(set)
    for message in (*sampler.get_messages(TF_STATIC), *sampler.get_messages(TF)):
        tree.add_transforms(message)
        for transform in message.transforms:
            child = normalize_frame_id(transform.child_frame_id)
            parents_by_child[child].add(normalize_frame_id(transform.header.frame_id))
    for child, parents in sorted(parents_by_child.items()):
        if len(parents) > 1:
            text = f"{child} is a child of {' and of '.join(sorted(parents))}"
            yield CheckResult("fault", "TF", text, "the driver publishes every link; stop the other publisher")
    odometry = sampler.get_messages(ODOMETRY)
    odom_frame = normalize_frame_id(odometry[-1].header.frame_id) if odometry else "odom"
    driver_fix = f"start the driver, and have it publish {sampler.resolve_name(TF)}"
    yield _check_connection(tree, odom_frame, base_frame, "fault", driver_fix)
    localization_fix = "for Nav2, launch with a map and set the initial pose; wandering needs neither"
    yield _check_connection(tree, "map", odom_frame, "warning", localization_fix)


def _check_connection(tree: TransformTree, parent: str, child: str, level: CheckLevel, fix: str) -> CheckResult:
    if tree.lookup_pose(child, parent) is None:
        return CheckResult(level, "TF", f"there is no transform from {parent} to {child}", fix)
    return CheckResult("ok", "TF", f"{parent} to {child}")
