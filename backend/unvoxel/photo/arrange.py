"""Where the objects of one photo stood, taking them all to be on the same level ground."""

import numpy as np
from scipy.spatial.transform import Rotation

from unvoxel.photo.stand import BLOCK, Standing

_FOCAL_LENGTH = 0.75  # Over the photo's longer side, as on a phone's main camera.
_SHALLOWEST = np.radians(8)  # Nearer the horizon, a small error in tilt would send an object far away.


def arrange(standings: list[Standing], bounds: list[np.ndarray], height: float) -> list[np.ndarray]:
    """For each object, (4, 4) from blocks about its base to the ground. The tallest gets the `height`.

    `bounds` are each mesh's (2, 3) lowest and highest corner, in blocks. One object alone stays square.
    """
    if len(standings) == 1:
        return [np.diag([*[height / np.ptp(bounds[0][:, 2])] * 3, 1])]
    sightings = [_sighting(standing, base_of(box)) for standing, box in zip(standings, bounds, strict=True)]
    rays, sizes, tilts = map(np.array, zip(*sightings, strict=True))
    tilt = np.average(tilts, weights=[standing.viewpoint.cutout.mask.sum() for standing in standings])
    tilt = max(tilt, _SHALLOWEST + np.arctan(rays[:, 2].max()))
    rays = Rotation.from_rotvec([-tilt, 0, 0]).apply(rays)
    distances = -1 / rays[:, 2]  # With the camera 1 above the ground.
    places, scales = rays * distances[:, None], sizes * distances
    unit = height / max(scale * np.ptp(box[:, 2]) for scale, box in zip(scales, bounds, strict=True))
    transforms = np.tile(np.eye(4), (len(standings), 1, 1))
    headings = np.array([standing.viewpoint.camera.turn for standing in standings]) - np.arctan2(*rays.T[:2])
    transforms[:, :3, :3] = Rotation.from_rotvec(headings[:, None] * [0, 0, 1]).as_matrix()
    transforms[:, :3, :3] *= unit * scales[:, None, None]
    transforms[:, :2, 3] = unit * (places - places.mean(0))[:, :2]
    return list(transforms)


def base_of(bounds: np.ndarray) -> np.ndarray:
    """(3,) the middle of the bottom of (2, 3) bounds."""
    return np.append(bounds[:, :2].mean(0), bounds[0, 2])


def _sighting(standing: Standing, base: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The ray to a base at depth 1, a block's size at that depth, and the tilt it implies for the photo."""
    viewpoint = standing.viewpoint
    (left, top, side), (height, width) = viewpoint.cutout.frame, viewpoint.cutout.mask.shape
    focal = _FOCAL_LENGTH * max(width, height)
    right, away, up = viewpoint.camera.project(standing.upright(base[None]))[0]
    centre = np.array([left + side / 2 - width / 2, focal, height / 2 - top - side / 2]) / focal
    size = BLOCK * side / focal * (1 - viewpoint.camera.perspective * away)
    return (
        centre + np.array([right, 0, up]) * side / focal,
        size,
        viewpoint.camera.tilt + np.arctan(centre[2]),
    )
