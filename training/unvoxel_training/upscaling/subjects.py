"""Random things, put together as voxel artists build them. Colours are numbers below COLOURS."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from unvoxel_training.upscaling import solids
from unvoxel_training.upscaling.assembly import Part, part
from unvoxel_training.upscaling.solids import ball, box, cone, cylinder, gable, hills, rod, rounded, wedge

COLOURS = 7
# How often each solid makes a part of something hard, and of something soft.
_ODDS: dict[solids.Solid, tuple[int, int]] = {
    box: (48, 6),
    rounded: (7, 22),
    solids.chamfered: (4, 0),
    cylinder: (14, 10),
    ball: (5, 34),
    cone: (5, 6),
    wedge: (5, 1),
    gable: (3, 0),
    rod: (7, 20),
    solids.ring: (2, 1),
}


def contraption(random: Generator, soft: bool = False) -> list[Part]:
    """Any parts, each set on an earlier one. Most contraptions are mirrored."""
    odds = np.array([pair[soft] for pair in _ODDS.values()]) * random.gamma(2, size=len(_ODDS))
    length = np.exp(random.uniform(np.log(4), np.log(22)))
    size = np.maximum(np.rint(length * random.uniform(0.3, 1, 3)), 2)
    first, *kinds = random.choice(
        np.array(list(_ODDS)), random.integers(3, 9 + int(length)), p=odds / odds.sum()
    )
    first = (ball if soft else box) if first is rod else first
    parts = [part((0, 0, 0), size, 0, first, *(random.random(2) * (first is not box)))]
    mirrored = random.random() < 0.8
    for solid in kinds:
        bases = [each for each in parts if each.mode == "add"]
        copies = _set_on(bases[int(len(bases) * random.random() ** 2)], solid, length, soft, random)
        copies += [each.mirrored(int(size[0])) for each in copies if mirrored]
        parts += [each for each in copies if max(-each.low.min(), (each.high - size).max()) < 12]
    return parts


def creature(random: Generator) -> list[Part]:
    return contraption(random, soft=True)


def figure(random: Generator) -> list[Part]:
    """A small person with arms at the sides, or an animal on four legs."""
    between = _dice(random)
    scale, animal = random.choice([1, 2], p=[0.85, 0.15]), random.random() < 0.2
    width, tall = between(2, 6) * scale, between(2, 5) * scale
    depth = random.choice([2, 3, 3, 3, 4, 5]) * scale + animal * between(2, 6)
    edge, limb = random.choice([0, 0.3, 0.45]), between(1, scale + (width > 5))
    skin, shirt, trousers, hair = random.integers(COLOURS, size=4)
    legs, inset = between(1, 3 * scale), between(0, int(width >= 2 * limb + 3))
    bulk = (rounded, *random.random(2)) if random.random() < 0.3 else (box, edge)
    sides = [part((0, 0, 0), (width, depth, tall), shirt, *bulk)]
    for y in (0, depth - limb) if animal else ((depth - limb) // 2,):
        sides.append(part((inset, y, -legs), (limb, limb, legs + 1), trousers, box, edge))
        if random.random() < 0.35:
            sides.append(part((inset, y - 1, -legs), (limb, limb + 1, 1), hair, box, edge))
    if animal:
        sides.append(
            part(((width - 1) // 2, depth, tall - 1), (1, between(1, 3), between(1, 2)), hair, box, edge)
        )
    else:
        thick = between(1, min(limb + 1, depth)) if random.random() < 0.5 else limb
        long, drop = between(max(tall - 2, 2), tall + 1), between(0, 1) * (tall > 2)
        arm = part((-limb, (depth - thick) // 2, tall - drop - long), (limb, thick, long), shirt, box, edge)
        sides += [arm, replace(arm, size=arm.size * [1, 1, 0] + [0, 0, 1], colour=skin, mode="paint")]
    out, neck = between(-int(width > 3), 1), int(random.random() < 0.3)
    size = np.array(
        [width + 2 * out, between(3, 5) * scale if animal else depth + between(0, 2), between(3, 5) * scale]
    )
    low = np.array([-out, 1 - size[1], tall - 2] if animal else [-out, (depth - size[1]) // 2, tall + neck])
    sides.append(part(((width - 1) // 2, (depth - 1) // 2, tall - 1), (1, 1, 2 - animal), skin))
    head = part(low, size, skin, *((rounded, *random.random(2)) if random.random() < 0.45 else (box, edge)))
    sides += [head, *_features(head, hair, edge, random)]
    parts = [twin for each in sides for twin in (each, each.mirrored(width))]
    return parts + (_set_on(parts[0], box, 4, False, random) if random.random() < 0.3 else [])


def vehicle(random: Generator) -> list[Part]:
    """A body on small round wheels, with a cabin and fittings."""
    between = _dice(random)
    wheel, width = random.choice([3, 3, 3, 4, 4, 5, 5, 6, 7]), between(4, 8)
    length, tall = 2 * wheel + between(3, 10), between(2, 5)
    body = part(
        (0, 0, 0),
        (width, length, tall),
        0,
        *((box,) if random.random() < 0.7 else (rounded, 0, random.random())),
    )
    inset, start, roof = (
        between(0, 1),
        between(0, length // 3),
        (box,) if random.random() < 0.5 else (gable, 0.8, 0),
    )
    cabin = part(
        (inset, start, tall),
        (width - 2 * inset, between(4, length - start), between(2, 4)),
        between(0, 1),
        *roof,
    )
    sides, tyre, drawn, out = (
        [body, replace(cabin, axes=(1, 0, 2))],
        between(1, 2),
        random.uniform(0.5, 1),
        between(0, 2),
    )
    sunk, arches = between(1, wheel // 2 + 1), random.random() < 0.4
    for y in (1, length - wheel - 1):
        low = np.array([-min(out, tyre), y, -sunk])
        if arches and not out:
            sides.append(
                replace(part(low - [0, 1, 0], (tyre, wheel + 2, wheel + 1), 0, cylinder, axis=0), mode="cut")
            )
        sides.append(part(low, (tyre, wheel, wheel), 2, cylinder, drawn, axis=0))
        hub = part(low + np.array([0, 1, 1]) * ((wheel - 1) // 2), (1, 2 - wheel % 2, 2 - wheel % 2), 3)
        sides.append(replace(hub, mode="paint"))
    for _ in range(between(1, 5)):
        sides += _set_on(sides[between(0, 1)], box, 0.8, False, random)
    return [twin for each in sides for twin in (each, each.mirrored(width))]


def terrace(random: Generator) -> list[Part]:
    """A platform that stairs lead up to, with railings, and perhaps a house on it."""
    between = _dice(random)
    steps, tread, wide = between(3, 8), random.choice([1, 2, 3], p=[0.55, 0.35, 0.1]), between(2, 7)
    steps = min(steps, 12 // tread)
    width, depth, stone = wide + between(0, 7), between(1, 7), between(0, 1)
    x, floating = random.choice([0, (width - wide) // 2]), random.random() < 0.2
    parts = [part((0, 0, 0), (width, depth, steps), 0)]
    for step in range(1, steps):
        low = (x, -step * tread, (steps - step - 1) * floating)
        parts.append(part(low, (wide, tread + floating, 1 if floating else steps - step), stone))
    if random.random() < 0.35:
        for side in (x - 1, x + wide):
            wall = part(
                (side, -(steps - 1) * tread, 0),
                (1, (steps - 1) * tread + 1, steps + 1),
                2,
                wedge if steps % 2 else box,
            )
            parts.append(replace(wall, axes=(1, 0, 2), flips=(1,)))
    if random.random() < 0.4:
        parts.append(
            part((-2, -steps * tread - 1, -1), (width + 4, steps * tread + depth + 2, 1), between(0, 3))
        )
    if random.random() < 0.4 and width > 4:
        tall, deep, eaves = between(3, 6), between(3, 6), between(0, 1)
        parts.append(part((0, depth, 0), (width, deep, steps + tall), between(0, 4)))
        parts.append(
            part(
                (-eaves, depth - eaves, steps + tall),
                (width + 2 * eaves, deep + 2 * eaves, width // 2 + eaves),
                5,
                gable,
            )
        )
    else:
        parts += _railing((0, depth - 1, steps), width, 0, random)
    rails = _railing((0, 0, steps), depth, 1, random) if random.random() < 0.6 else []
    return parts + rails + [each.mirrored(width) for each in rails]


def fence(random: Generator) -> list[Part]:
    """Railings on their own, which lying down or standing up are also grilles and ladders."""
    width, depth = random.integers(5, 16), random.integers(3, 10)
    parts = _railing((0, 0, 0), width, 0, random) + _railing((0, 0, 0), depth, 1, random) * random.integers(2)
    return parts + [part((-1, -1, -1), (width + 2, depth + 2, 1), 0)] * random.integers(2)


def monument(random: Generator) -> list[Part]:
    """Ledges that step in to a shaft or a statue, and perhaps out again to a cap with a ball on it."""
    between = _dice(random)
    shaft, stone = random.choice(np.array([box, box, cylinder, ball, cone, figure])), between(0, 1)
    if shaft is figure:
        statue = figure(random)
        low, high = np.min([each.low for each in statue], 0), np.max([each.high for each in statue], 0)
        size, tall = (high - low)[:2], (high - low)[2]
        parts = [replace(each, low=each.low - low, colour=each.colour * stone) for each in statue]
    else:
        size, tall = between(1, 6) + np.array([0, between(0, 4) * (random.random() < 0.3)]), between(2, 9)
        parts = [part((0, 0, 0), (*size, tall), 0, shaft, *(random.random(2) * (shaft is not box)))]
    for way, ledges in ((-1, between(1, 3)), (1, between(0, 2) * (shaft in (box, cylinder)))):
        level, out = tall * (way > 0), between(0, 6) * (way < 0 and random.random() < 0.5)
        for _ in range(ledges):
            thick, out = (
                random.choice([1, 2, 3, 5], p=[0.6, 0.15, 0.15, 0.1]),
                out + random.choice([1, 2], p=[0.8, 0.2]),
            )
            solid = cylinder if shaft is cylinder and stone else box
            parts.append(
                part((-out, -out, level - thick * (way < 0)), (*(size + 2 * out), thick), stone, solid)
            )
            level += way * thick
    if shaft is not figure and random.random() < 0.5:
        across = between(1, 3) * 2 + size[0] % 2 + 2 * (size[0] % 2 == 0)
        parts.append(
            part((*(size - across) // 2, level - between(0, 1)), (across,) * 3, 2, ball, random.random())
        )
    return parts


def landscape(random: Generator) -> list[Part]:
    """Hills in layers of colour, with trees and huts."""
    between = _dice(random)
    size = np.array([between(10, 22), between(10, 22), between(3, 9)])
    parts = [part((0, 0, 0), size, 0, hills, *random.random(2))]
    for layer in range(between(0, 2)):
        parts.append(replace(part((0, 0, 0), (*size[:2], between(1, size[2])), 1 + layer), mode="paint"))
    for _ in range(between(0, 3)):
        x, y, top, across = (
            between(1, size[0] - 5),
            between(1, size[1] - 5),
            size[2] + between(0, 2),
            between(1, 3),
        )
        if random.random() < 0.4:
            parts.append(part((x, y, 0), (between(2, 4), between(2, 4), top), 3))
        else:
            crown = part(
                (x - across, y - across, top),
                (2 * across + 1,) * 3,
                5,
                ball if x % 2 else cone,
                random.random() / 2,
            )
            parts += [part((x, y, 0), (1, 1, top + 1), 4), crown]
    return parts


def _features(head: Part, hair: int, edge: float, random: Generator) -> list[Part]:
    """Some of an eye, an ear, a nose, a horn, hair and a brim, on one side of a head."""
    between = _dice(random)
    (x, y, z), (width, depth, tall) = head.low, head.size
    middle, snout = x + (width - 1) // 2, between(0, int(width > 4))
    chances = [
        (0.7, replace(part((middle - 1, y, z + tall // 2), (1, 1, 1), COLOURS - 1), mode="paint")),
        (
            0.5,
            part(
                (x - 1, y + depth // 2, z + tall // 2 - between(0, 1)),
                (2, 1, between(1, 2)),
                head.colour,
                box,
                edge,
            ),
        ),
        (
            0.4,
            part(
                (middle - snout, y - 1, z + between(0, 1)), (1 + snout, 2, 1 + snout), head.colour, box, edge
            ),
        ),
        (
            0.3,
            part(
                (between(x, middle), y + depth // 2, z + tall - 1),
                (1, 1, between(2, 4)),
                head.colour,
                box,
                edge,
            ),
        ),
        (0.4, replace(head, low=head.low + [0, 1, between(1, 2)], colour=hair)),
        (
            0.2,
            part(
                (x - snout, y - 1, z + tall - 1), (width + 2 * snout, depth + 1 + snout, 1), hair, box, edge
            ),
        ),
    ]
    return [feature for chance, feature in chances if random.random() < chance]


def _railing(start: tuple[int, ...], length: int, axis: int, random: Generator) -> list[Part]:
    """Posts and rails one block thick, along a level axis."""
    between = _dice(random)
    along, up, tall, colour = np.eye(3, dtype=int)[axis], np.array([0, 0, 1]), between(2, 6), between(0, 3)
    over, wood = between(0, 1), colour if random.random() < 0.7 else 4
    parts = [part(start + along * at, up * (tall + over), colour) for at in range(0, length, between(2, 4))]
    beside = np.cross(along, up) * (random.random() < 0.2)
    levels = range(tall - 1, -1, -random.choice([2, 3, 9]))
    return parts + [part(start + up * level + beside, along * length, wood) for level in levels]


def _set_on(base: Part, solid: solids.Solid, length: float, soft: bool, random: Generator) -> list[Part]:
    """A part, or a row of them, on or in a face of `base`. Its size goes with `length`, the whole thing's."""
    mode = random.choice(
        ["add", "cut", "line", "paint"], p=[0.84, 0.01, 0.02, 0.13] if soft else [0.7, 0.07, 0.1, 0.13]
    )
    normal = random.choice(3, p=[0.33, 0.3, 0.37])
    upright = solid in (wedge, gable) and random.random() < 0.85
    axis = 2 if upright else normal if random.random() < 0.6 else random.integers(3)
    axes = (*random.permutation([other for other in range(3) if other != axis]), axis)
    size = _size_on(base, solid, length, normal, axes, random)
    slack = base.size - size
    places = np.stack([slack // 2, slack // 2, 0 * slack, slack, *np.rint(slack * random.random((2, 3)))])
    low = base.low + places[random.integers(6, size=3), np.arange(3)].astype(int)
    sunk = int(size[normal] * random.random() * 0.7) * (soft or random.random() < 0.3) + soft
    sunk = sunk if mode == "add" else random.integers(1, size[normal] + 1)
    low[normal] = base.high[normal] - sunk if random.integers(2) else base.low[normal] - size[normal] + sunk
    alike = random.random() < (0.6 if soft else 0.33) and mode != "paint"
    flips = tuple(k for k in range(3) if random.random() < (0.5 if k != 2 or solid is rod else 0.15))
    dials = (0, 0) if solid is box else (random.random(), random.random())
    made = Part(
        low, size, base.colour if alike else random.integers(COLOURS), solid, dials, axes, flips, mode
    )
    if soft or random.random() > 0.22:
        return [made]
    along = random.choice([other for other in range(3) if other != normal])
    step = np.eye(3, dtype=int)[along] * (size[along] + random.integers(1, 4))
    first = low - step * ((low[along] - base.low[along]) // step[along])
    return [
        replace(made, low=first + i * step) for i in range(np.clip(base.size[along] // step[along], 1, 8))
    ]


def _size_on(
    base: Part, solid: solids.Solid, length: float, normal: int, axes: tuple[int, ...], random: Generator
) -> np.ndarray:
    share = np.exp(random.uniform(np.log(0.12), np.log(1.1))) * random.uniform(0.5, 1.5, 3)
    size, across = np.rint(share * np.sqrt(base.size * length)).astype(int), np.arange(3) != normal
    if random.random() < 0.3:  # A brim, a ledge, a neck or the next storey
        size[across] = base.size[across] + 2 * random.integers(-2, 2)
    if random.random() < 0.35:
        size[normal] = random.integers(1, 3)
    if solid in (cylinder, cone, solids.ring, ball) and random.random() < 0.75:
        size[list(axes[:2])] = round(size[list(axes[:2])].mean())
    if solid is rod and random.random() < 0.6:
        size[random.integers(3)] = random.integers(1, 3)
    return np.maximum(size, 1)


def _dice(random: Generator) -> Callable[[int, int], int]:
    """Throws a whole number from one to another, both included."""
    return lambda low, high: int(random.integers(low, max(low, high) + 1))


# How often each is drawn. The small ones cost little.
SUBJECTS: dict[Callable[[Generator], list[Part]], int] = {
    contraption: 13,
    creature: 7,
    figure: 28,
    vehicle: 13,
    terrace: 20,
    fence: 3,
    monument: 14,
    landscape: 2,
}
