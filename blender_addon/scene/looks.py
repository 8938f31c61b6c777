"""Reads a material that is a colour times an image times a colour attribute. Others are for `baking`."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix

from .nodes import colour_input, glow_inputs, output_of, shown_nodes, source, upstream

GREY = (0.8, 0.8, 0.8)  # Linear. What Blender shows where there is no material.
MISSING_GREY = 0.4
FAINTEST = 0.1  # Of alpha. Stained glass has more, and is no hole.
_HAZY = 0.8  # With no more alpha a surface is glass, as in the backend.
PROPERTY_SOCKETS = {  # The backend's Material, on a Principled BSDF.
    "metallic": "Metallic",
    "roughness": "Roughness",
    "emission": "Emission Strength",
    "transmission": "Transmission Weight",
    "ior": "IOR",
}
_IMPLIED = {"BSDF_GLASS": "transmission", "BSDF_GLOSSY": "metallic", "BSDF_METALLIC": "metallic"}


@dataclass(eq=False)
class Look:
    colour: np.ndarray = field(default_factory=lambda: np.ones(3))  # (3,) linear RGB
    image: bpy.types.Image | None = None
    cutoff: float = 0  # Alpha below this makes a hole.
    repeats: bool = True  # Whether the image does.
    uv_map: str = ""  # Empty for the one that renders use.
    uv_matrix: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4)
    attribute: str | None = None  # Empty for the default colour attribute.
    properties: dict[str, float] = field(default_factory=dict)  # Fields of the backend's Material.
    glow: np.ndarray | None = None  # This and the next are as in the backend's SourceMaterial.
    is_drawn: bool = True
    material: bpy.types.Material | None = None
    needs_baking: bool = False  # Its image then only shows where the pixels are.
    note: str = ""

    @property
    def is_blank(self) -> bool:
        """True of a material that nobody has coloured, under which an artist means vertex paint to show."""
        is_constant = not (self.image or self.note or self.needs_baking) and self.attribute is None
        return is_constant and self.glow is None and bool(np.allclose(self.colour, GREY))

    @property
    def description(self) -> dict:
        """The backend's SourceMaterial, but for its images, as JSON values."""
        names = ("properties", "cutoff", "is_drawn")
        return {"colour": self.colour.tolist()} | {name: getattr(self, name) for name in names}

    def lose_image(self) -> None:
        self.colour, self.note, self.image = self.colour * MISSING_GREY, missing(self.image), None


def missing(image: bpy.types.Image | None) -> str:
    name = f'The texture "{image.name}"' if image else "The image of an Image Texture node"
    return f"{name} is missing, so its faces come out grey. Open it in the material to get its colours."


def read_look(material: bpy.types.Material | None) -> Look:
    if material is None:
        return Look(np.array(GREY))
    output = output_of(material)
    if not (output and (feeder := source(output.inputs["Surface"]))):
        return Look(np.array(material.diffuse_color[:3]))
    look = Look(properties=_properties(feeder.node), material=material)
    if _read_shader(feeder.node, look):
        return look
    nodes = list(shown_nodes(material))
    shader = next(filter(colour_input, nodes), None)
    look = Look(properties=_properties(shader or output), material=material, needs_baking=True)
    nearest = [*(upstream(colour_input(shader)) if shader else ()), *nodes]
    if node := next((node for node in nearest if node.type == "TEX_IMAGE" and node.image), None):
        _read_image(node, look)
    return look


def read_pixels(image: bpy.types.Image) -> np.ndarray:
    """(H, W, 4) uint8, sRGB, top row first."""
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    if image.channels < 4:
        pixels = np.dstack([np.broadcast_to(pixels, (height, width, 3)), np.ones_like(pixels[..., 0])])
    return as_bytes(pixels[::-1], image.is_float)


def as_bytes(pixels: np.ndarray, is_linear: bool) -> np.ndarray:
    """uint8 sRGB from floats (..., 3 or 4). It overwrites them, as fresh memory is most of the cost."""
    if is_linear:
        np.clip(pixels, 0, 1, out=pixels)
        linear = pixels[..., :3]
        linear[:] = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    pixels *= 255
    return np.rint(pixels, out=pixels).astype(np.uint8)


def _read_shader(shader: bpy.types.Node, look: Look) -> bool:
    """Here and below, False means that the nodes do more than a look can say."""
    colour = colour_input(shader)
    if not (colour and _read_colour(colour, look)):
        return False
    if (alpha := shader.inputs.get("Alpha")) and source(alpha) and not _read_alpha(alpha, look):
        return False
    if not (inputs := glow_inputs(shader)):
        return True
    light, strength = inputs
    if not source(light):
        brightest = max(*light.default_value[:3], 1)
        look.glow = as_bytes(np.array([[light.default_value[:3]]]) / brightest, is_linear=True)
        look.properties["emission"] = round(strength.default_value * brightest, 4)
    return not source(strength) and source(light) in (None, source(colour))


def _read_colour(socket: bpy.types.NodeSocket, look: Look) -> bool:
    """Multiplies what feeds a colour input into the look."""
    if not (output := source(socket)):
        look.colour *= socket.default_value[:3]
        return True
    node = output.node
    if node.mute or output.type != "RGBA":
        return False
    if node.type == "RGB":
        look.colour *= output.default_value[:3]
    elif node.type == "VERTEX_COLOR" and look.attribute is None:
        look.attribute = node.layer_name
    elif node.type == "ATTRIBUTE" and node.attribute_type == "GEOMETRY" and look.attribute is None:
        look.attribute = node.attribute_name
    elif node.type == "TEX_IMAGE" and not look.image:
        return _read_image(node, look)
    elif node.type in ("MIX", "MIX_RGB") and node.blend_type == "MULTIPLY":
        is_whole = not source(node.inputs[0]) and node.inputs[0].default_value == 1
        return is_whole and all(_read_colour(each, look) for each in node.inputs if each.type == "RGBA")
    else:
        return False
    return True


def _read_image(node: bpy.types.Node, look: Look) -> bool:
    image = look.image = node.image
    if image is None:
        look.lose_image()
        return True
    look.repeats, output = node.extension == "REPEAT", source(node.inputs["Vector"])
    if output and output.node.type == "MAPPING":
        mapping = output.node
        vector, *parts = mapping.inputs
        if mapping.mute or mapping.vector_type != "POINT" or any(map(source, parts)) or not source(vector):
            return False
        look.uv_matrix = np.array(Matrix.LocRotScale(*(part.default_value for part in parts)))
        output = source(vector)
    if output and output.node.type == "UVMAP":
        look.uv_map = output.node.uv_map
    is_flat = node.projection == "FLAT" and image.source != "TILED"
    is_srgb = image.colorspace_settings.name == "sRGB" or image.is_float
    return is_flat and is_srgb and (not output or (output.identifier == "UV" and not output.node.mute))


def _read_alpha(socket: bpy.types.NodeSocket, look: Look) -> bool:
    """The image's own alpha: as it is, or cut off as the glTF importer does it."""
    steps, output = [], source(socket)
    while output and output.node.type == "MATH" and not output.node.mute:
        operands = output.node.inputs[:2]
        steps.append(
            (output.node.operation, *(None if source(each) else each.default_value for each in operands))
        )
        output = source(operands[0]) or source(operands[1])
    match steps:
        case []:
            look.cutoff = FAINTEST
        case [("ROUND", None, _)]:
            look.cutoff = 0.5
        case [("SUBTRACT", 1, None), ("LESS_THAN", None, float(cutoff))]:
            look.cutoff = cutoff
    is_own = output and output.node.type == "TEX_IMAGE" and output.node.image == look.image
    return bool(look.cutoff and output and is_own and output.identifier == "Alpha" and not output.node.mute)


def _properties(shader: bpy.types.Node) -> dict[str, float]:
    sockets = {name: shader.inputs.get(socket) for name, socket in PROPERTY_SOCKETS.items()}
    if shader.type != "BSDF_PRINCIPLED" and shader.type not in _IMPLIED:
        sockets = {}  # The roughness of a Diffuse BSDF is another thing.
    sockets["emission"] = (glow_inputs(shader) or (None, None))[1]
    values = {
        name: round(each.default_value, 4) for name, each in sockets.items() if each and not source(each)
    }
    alpha = shader.inputs.get("Alpha")
    if alpha and not source(alpha) and alpha.default_value <= min(_HAZY, 1 - values.get("transmission", 0)):
        values |= {"transmission": round(1 - alpha.default_value, 2), "roughness": 0.05, "ior": 1.05}
    return values | ({_IMPLIED[shader.type]: 1.0} if shader.type in _IMPLIED else {})
