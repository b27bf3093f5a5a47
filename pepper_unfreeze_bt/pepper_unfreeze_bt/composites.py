"""Constructors of the composite nodes.

A composite with memory resumes at its running child. A reactive one starts at its first child on every tick, so that
an earlier child can preempt a later one.
"""

from py_trees.behaviour import Behaviour
from py_trees.composites import Selector, Sequence


def create_sequence(name: str, *children: Behaviour) -> Behaviour:
    """Return a sequence with memory, which runs its children in order until one fails."""
    return Sequence(name, memory=True, children=children)


def create_selector(name: str, *children: Behaviour) -> Behaviour:
    """Return a selector with memory, which runs its children in order until one succeeds."""
    return Selector(name, memory=True, children=children)


def create_reactive_sequence(name: str, *children: Behaviour) -> Behaviour:
    """Return a sequence without memory."""
    return Sequence(name, memory=False, children=children)


def create_reactive_selector(name: str, *children: Behaviour) -> Behaviour:
    """Return a selector without memory."""
    return Selector(name, memory=False, children=children)
