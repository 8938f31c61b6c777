"""Rewires a copy of a material, so that it emits the values that are to be baked."""

from collections.abc import Callable
from typing import Any

import bpy

from .nodes import colour_input, output_of, shown_nodes, source, upstream

BLACK = (0, 0, 0, 1)
DARK = BLACK, 0
Keep = Callable[[Any], Any]  # Returns new data, and has it removed afterwards.
Light = tuple[Any, Any]  # A colour and a strength, each as a value or as an input to copy.


def own_copy(original: bpy.types.Material, keep: Keep) -> bpy.types.Material:
    """With groups of its own, and with only the surface of the output that the viewport shows."""
    material = original.copy()
    material.cycles.emission_sampling = "NONE"
    tree, copies = material.node_tree, dict[bpy.types.NodeTree, bpy.types.NodeTree]()
    output: bpy.types.Node = output_of(material)
    for link in [link for link in tree.links if link.to_node == output and link.to_socket.name != "Surface"]:
        tree.links.remove(link)
    for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL" and node != output]:
        tree.nodes.remove(node)
    output.target = "ALL"
    for node in shown_nodes(material):  # It enters a group only after its node has had its turn.
        if group := getattr(node, "node_tree", None):
            node.node_tree = copies[group] = copies.get(group) or keep(group.copy())
    return material


def surface_colour(shader: bpy.types.Node) -> Light:
    """Times its opacity."""
    return DARK if shader.type == "EMISSION" else (colour_input(shader) or BLACK, opacity(shader))


def opacity(shader: bpy.types.Node) -> bpy.types.NodeSocket | int:
    alpha = shader.inputs.get("Alpha")
    return alpha if alpha and source(alpha) else int(bool(colour_input(shader)))


def replace_shaders(material: bpy.types.Material) -> dict[bpy.types.Node, bpy.types.Node]:
    """By shader, the Emission node that now feeds what it fed."""
    for tree in {node.id_data for node in shown_nodes(material)}:
        for link in tree.links[:]:
            if link.to_socket.type == "SHADER" != link.from_socket.type and not link.is_muted:
                lamp, value, fed = tree.nodes.new("ShaderNodeEmission"), link.from_socket, link.to_socket
                tree.links.new(value, lamp.inputs[0])  # Blender takes a bare colour for light.
                tree.links.new(lamp.outputs[0], fed)
    for node in [node for node in shown_nodes(material) if node.type == "SHADERTORGB"]:
        # Only EEVEE has this node. Under even white light it gives the shader's colour.
        stand_in = _stand_in(node, "ShaderNodeGamma")
        feed(stand_in.inputs[0], next(filter(None, map(colour_input, upstream(node.inputs[0]))), BLACK))
    shaders = [
        node
        for node in shown_nodes(material)
        if colour_input(node) or (node.type in ("BSDF_TRANSPARENT", "HOLDOUT") and not node.mute)
    ]
    return {shader: _stand_in(shader, "ShaderNodeEmission") for shader in shaders}


def _stand_in(node: bpy.types.Node, kind: str) -> bpy.types.Node:
    new = node.id_data.nodes.new(kind)
    for socket in [link.to_socket for link in node.outputs[0].links if not link.is_muted]:
        node.id_data.links.new(new.outputs[0], socket)
    return new


def feed(socket: bpy.types.NodeSocket, value: Any) -> None:
    """Gives an input a value, or whatever another input has."""
    for link in socket.links:
        socket.id_data.links.remove(link)
    if not isinstance(value, bpy.types.NodeSocket):
        socket.default_value = value
    elif output := source(value):
        socket.id_data.links.new(output, socket)
    else:
        socket.default_value = value.default_value
