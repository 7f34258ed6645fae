"""Any controller as a graph, for drawings and for other tools."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

if TYPE_CHECKING:
    import networkx as nx

COLOURS = {"input": "#D55E00", "hidden": "#E69F00", "output": "#009E73"}


class Graphed(Protocol):
    """A controller, or a stored drawing of one. Either it or its `wiring` has the links' arrays."""

    @property
    def inputs(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def unit_names(self) -> Sequence[str]: ...


def links_of(controller: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each link's source, target, weight and whether it is delayed."""
    links = controller if hasattr(controller, "source") else controller.wiring
    return links.source, links.target, links.weight, links.delayed


def roles(controller: Graphed) -> list[str]:
    hidden = len(controller.unit_names)
    return ["input"] * controller.inputs + ["output"] * controller.outputs + ["hidden"] * hidden


def to_networkx(controller: Graphed, **of_neurons: Sequence[Any]) -> "nx.MultiDiGraph":
    """Nodes have `role`, `name` and whatever is given; edges have `weight` and `delayed`."""
    import networkx as nx

    graph, ports = nx.MultiDiGraph(), controller.inputs + controller.outputs
    names = [*map(str, range(ports)), *controller.unit_names]
    for neuron, role in enumerate(roles(controller)):
        own = {key: values[neuron] for key, values in of_neurons.items()}
        graph.add_node(neuron, role=role, name=names[neuron], **own)
    arrays = (array.tolist() for array in links_of(controller))
    for source, target, weight, delayed in zip(*arrays, strict=True):
        graph.add_edge(source, target, weight=weight, delayed=delayed)
    return graph


def to_dot(graph: "nx.MultiDiGraph") -> str:
    """Inhibitory links are dashed and end in a dot; delayed ones are grey."""
    lines = ["digraph network {", "  rankdir=LR;", "  node [shape=circle, style=filled];"]
    for neuron, about in graph.nodes(data=True):
        tooltip = about["role"]
        if "bias" in about:
            tooltip += f", {about['activation']}, bias {about['bias']:.4g}"
        label = about["name"].replace("\\", "\\\\").replace('"', '\\"')
        fill = COLOURS[about["role"]]
        lines.append(f'  {neuron} [label="{label}", fillcolor="{fill}", tooltip="{tooltip}"];')
    inputs = (str(neuron) for neuron, role in graph.nodes(data="role") if role == "input")
    lines.append(f"  {{ rank=source; {'; '.join(inputs)} }}")
    for source, target, about in graph.edges(data=True):
        style = ", style=dashed, arrowhead=dot" if about["weight"] < 0 else ""
        style += ", color=grey" if about["delayed"] else ""
        lines.append(f'  {source} -> {target} [label="{about["weight"]:.3g}"{style}];')
    return "\n".join([*lines, "}\n"])
