"""Generate the configuration reference and the diagrams of the manual. Run it with `make docs`; it needs Graphviz."""

import subprocess
from pathlib import Path

import pydot
from pepper_runtime.config import StackConfig
from pepper_unfreeze_bt.behavior_config import BehaviorConfig
from pepper_unfreeze_bt.tree_preview import build_preview_tree
from py_trees.behaviour import Behaviour
from py_trees.composites import Selector, Sequence

DOCS_DIRECTORY = Path(__file__).parent
REFERENCE_HEADING = "# Parameter reference\n"
NODE_STYLES = {
    Selector: {"shape": "octagon", "fillcolor": "#b2ebf2"},
    Sequence: {"shape": "box", "fillcolor": "#ffe0b2"},
}
LEAF_STYLE = {"shape": "plaintext", "fillcolor": "#eeeeee"}


def format_parameter_reference() -> str:
    """Return one Markdown section for each section of `StackConfig`, with a table of its parameters."""
    lines = [REFERENCE_HEADING]
    for section_name, section in sorted(StackConfig()):
        schema = section.model_json_schema()
        lines += [f"## {section_name}\n", " ".join(schema["description"].split("\n\n")[0].split()) + "\n"]
        lines += ["| Key | Default | Range | Meaning |", "|---|---|---|---|"]
        for key, field in schema["properties"].items():
            default = str(field["default"]).lower() if field["type"] == "boolean" else field["default"]
            lines.append(f"| `{key}` | {default} | {format_range(field)} | {field['description']} |")
        lines.append("")
    return "\n".join(lines)


def format_range(field: dict[str, object]) -> str:
    """Return the choices or bounds of a field's JSON schema, or an empty string if it has neither."""
    if isinstance(choices := field.get("enum"), list):
        return ", ".join(choices)
    if "maximum" not in field:
        return ""
    lower_bound = field["minimum"] if "minimum" in field else f"above {field['exclusiveMinimum']}"
    return f"{lower_bound} to {field['maximum']}"


def build_tree_graph() -> pydot.Dot:
    """Return the navigation tree as a graph. It has two touch attempts, because later ones repeat the second."""
    config = BehaviorConfig.model_validate({"touch_gesture": {"max_attempt_count": 2}})
    graph = pydot.Dot(graph_type="digraph", rankdir="LR", ordering="out", nodesep=0.08, ranksep=0.3)
    graph.set_node_defaults(style="filled", fontname="Helvetica", fontsize=11, height=0.25)
    graph.set_edge_defaults(arrowhead="none")
    add_subtree(graph, build_preview_tree("navigate", config), "n")
    return graph


def add_subtree(graph: pydot.Dot, behavior: Behaviour, node_id: str) -> None:
    """Add `behavior` and its descendants to `graph`. A child's id is `node_id` followed by the child's index."""
    graph.add_node(pydot.Node(node_id, label=f'"{behavior.name}"', **NODE_STYLES.get(type(behavior), LEAF_STYLE)))
    for index, child in enumerate(behavior.children):
        add_subtree(graph, child, f"{node_id}_{index}")
        graph.add_edge(pydot.Edge(node_id, f"{node_id}_{index}"))


def main() -> None:
    page_path = DOCS_DIRECTORY / "configuration.md"
    introduction = page_path.read_text(encoding="utf-8").partition(REFERENCE_HEADING)[0]
    page_path.write_text(introduction + format_parameter_reference(), encoding="utf-8")
    build_tree_graph().write(str(DOCS_DIRECTORY / "behavior-tree.svg"), format="svg")
    subprocess.run(["dot", "-Tsvg", "-o", "data-flow.svg", "data-flow.dot"], cwd=DOCS_DIRECTORY, check=True)


if __name__ == "__main__":
    main()
