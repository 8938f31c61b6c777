"""Walks the links of shader node trees."""

from collections.abc import Iterator

import bpy


def source(socket: bpy.types.NodeSocket) -> bpy.types.NodeSocket | None:
    """The output that feeds an input, past any reroutes."""
    for link in socket.links if socket.is_linked else ():
        if link.is_valid and not link.is_muted:
            return source(link.from_node.inputs[0]) if link.from_node.type == "REROUTE" else link.from_socket
    return None


def upstream(socket: bpy.types.NodeSocket) -> Iterator[bpy.types.Node]:
    """The nodes that feed an input, nearest first, with those inside groups."""
    sockets, seen = [socket], set()
    for each in sockets:
        if (output := source(each)) and (node := output.node) not in seen:
            seen.add(node)
            yield node
            sockets.extend(node.inputs)
            for inner in node.node_tree.nodes if getattr(node, "node_tree", None) else ():
                if inner.type == "GROUP_OUTPUT" and inner.is_active_output:
                    sockets.extend(inner.inputs)


def output_of(material: bpy.types.Material) -> bpy.types.Node | None:
    """The one that the viewport shows. From 5.0 every material uses nodes, and asking warns."""
    if not material.node_tree or (bpy.app.version < (5, 0) and not material.use_nodes):
        return None
    return material.node_tree.get_output_node("EEVEE") or material.node_tree.get_output_node("CYCLES")


def shown_nodes(material: bpy.types.Material) -> Iterator[bpy.types.Node]:
    output = output_of(material)
    return upstream(output.inputs["Surface"]) if output else iter(())


def colour_input(node: bpy.types.Node) -> bpy.types.NodeSocket | None:
    """None unless the node is a shader that shows a colour."""
    shows = node.type.startswith(("BSDF_", "SUBSURFACE", "EEVEE_SPECULAR", "EMISSION"))
    if not shows or node.mute or node.type == "BSDF_TRANSPARENT":
        return None
    return node.inputs.get("Base Color") or node.inputs.get("Color")


def glow_inputs(node: bpy.types.Node) -> tuple[bpy.types.NodeSocket, bpy.types.NodeSocket] | None:
    """A shader's colour and strength of light, unless it plainly gives off none."""
    names = {"EMISSION": ("Color", "Strength"), "BSDF_PRINCIPLED": ("Emission Color", "Emission Strength")}
    if node.type not in names or node.mute:
        return None
    colour, strength = (node.inputs[name] for name in names[node.type])
    is_lit = (source(colour) or max(colour.default_value[:3]) > 0) and (
        source(strength) or strength.default_value > 0
    )
    return (colour, strength) if is_lit else None
