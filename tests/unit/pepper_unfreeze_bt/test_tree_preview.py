import pytest
from pepper_unfreeze_bt.behaviors.base import ActionLeaf
from pepper_unfreeze_bt.conditions import ConditionLeaf
from pepper_unfreeze_bt.tree_preview import TREE_NAMES, build_preview_tree
from py_trees.display import unicode_tree


@pytest.mark.parametrize("name", TREE_NAMES)
def test_every_leaf_derives_directly_from_action_or_condition(name):
    leaves = [node for node in build_preview_tree(name).iterate() if not node.children]
    assert {type(leaf).__base__ for leaf in leaves} <= {ActionLeaf, ConditionLeaf}


def test_navigation_tree_lists_recoveries_from_least_to_most_intrusive():
    text = unicode_tree(build_preview_tree("navigate"))
    indices = [text.index(name) for name in ("FollowPlan", "WaitAndInspect", "AskToPass", "ReachForLimb", "GiveUp")]
    assert indices == sorted(indices)


def test_build_preview_tree_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="'dance'; expected one of navigate, recover"):
        build_preview_tree("dance")
