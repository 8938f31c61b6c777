"""Finding the figure on a page, and matching the pages."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage
from tools.drawings import STYLES, on_page
from view_drawings import boot, ellipse, figure_of, likeness, mug, person, reader, save, vase

from unvoxel import Mark, UnvoxelError
from unvoxel.core.grids import box_of
from unvoxel.drawings.layout.contours import distances_to, outline_of
from unvoxel.drawings.layout.files import read_files
from unvoxel.drawings.reading.page import read_page
from unvoxel.pictures.picture import picture_of

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("style", STYLES)
@settings(max_examples=3, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), height=st.integers(280, 700))
def test_every_style_size_and_margin_gives_the_figure(style, seed, height):
    random = np.random.default_rng(seed)
    figure = figure_of(STYLES[style](on_page(vase(height), random), random))
    assert likeness(figure.mask, vase(height)) > 0.97
    assert not figure.coloured or style == "cut_out"


@pytest.mark.parametrize("style", STYLES)
def test_a_handle_keeps_its_hole_unless_holes_are_refused(style):
    random = np.random.default_rng(1)
    page = STYLES[style](on_page(mug(), random), random)
    assert likeness(figure_of(page).mask, mug()) > 0.97
    assert likeness(figure_of(page, "never").mask, ndimage.binary_fill_holes(mug())) > 0.97


@pytest.mark.parametrize("view", ["front", "side"])
def test_white_parts_within_ink_are_no_holes(view):
    pixels = np.array(Image.open(EXAMPLES / f"penguin-{view}.png").convert("RGB"))
    drawn = ndimage.binary_fill_holes(pixels.min(2) < 128)
    pixels[pixels.min(2) > 225] = 255
    figure = figure_of(Image.fromarray(pixels))
    assert likeness(figure.mask, drawn) > 0.98 and figure.coloured


@pytest.mark.parametrize("on_black", [False, True])
@pytest.mark.parametrize("shape", [vase, mug])
def test_a_figure_may_touch_the_edges(shape, on_black):
    mask = shape()[box_of(shape())]
    assert likeness(figure_of(Image.fromarray(mask == on_black)).mask, mask) > 0.98


def test_ruling_and_guides_are_rubbed_out():
    page = Image.new("RGB", (500, 600), "white")
    draw = ImageDraw.Draw(page)
    for step in range(10, 600, 25):
        draw.line([(0, step), (500, step)], "#b8cce8")
        draw.line([(step, 0), (step, 600)], "#b8cce8")
    for row in (100, 300, 499):
        draw.line([(20, row), (480, row)], "#d03030", 2)
    draw.ellipse([130, 100, 369, 499], outline="black", width=3)
    assert likeness(figure_of(page).mask, ellipse(240, 400)) > 0.97


def test_the_long_sides_of_a_slender_figure_are_no_guides():
    random, spindle = np.random.default_rng(0), ellipse(40, 600)
    assert likeness(figure_of(STYLES["outlined"](on_page(spindle, random), random)).mask, spindle) > 0.95


def test_a_plain_silhouette_keeps_its_thin_wings_and_is_no_pixel_art():
    drone, bench = np.zeros((90, 300), bool), np.zeros((95, 240), bool)
    drone[:2] = drone[:24, 125:175] = drone[:, 130:133] = drone[:, 167:170] = drone[8:14, 40:260] = True
    bench[:15] = bench[50:60] = bench[:, 15:30] = bench[:, 210:225] = True
    for mask in (drone, bench):
        figure = figure_of(Image.fromarray(~np.pad(mask, 40)))
        assert likeness(figure.mask, mask) > 0.97 and not figure.sprite


def ringed(background="white", fill=None):
    """A page with an ellipse of 240 by 400 pixels."""
    page = Image.new("RGB", (500, 600), background)
    ImageDraw.Draw(page).ellipse([130, 100, 369, 499], fill, "black", 3)
    return page


@pytest.mark.parametrize(
    "add",
    [
        lambda draw: draw.rectangle([12, 12, 487, 587], None, "black", 3),
        lambda draw: draw.rectangle([0, 0, 12, 600], "#222"),
        lambda draw: draw.line([(420, 100), (470, 100), (470, 499), (420, 499)], "black", 2),
        lambda draw: (
            draw.line([(340, 200), (440, 120)], "black", 2),
            draw.text((440, 100), "wet", "black", font_size=18),
        ),
    ],
    ids=["frame", "scanner's edge", "dimension", "pointer"],
)
def test_what_is_drawn_around_the_figure_is_left_out(add):
    page = ringed()
    add(ImageDraw.Draw(page))
    assert likeness(figure_of(page).mask, ellipse(240, 400)) > 0.97


@pytest.mark.parametrize(
    "backdrop",
    ["gradient", pytest.param("shadow", marks=pytest.mark.pretrained)],
)
def test_so_is_what_lies_behind_it(backdrop):
    rows, columns = np.indices((600, 500))
    shadow = ndimage.gaussian_filter(np.float32(np.hypot((rows - 495) * 8, columns - 250) < 170), 8)
    behind = {"shadow": 255 - 110 * shadow, "gradient": 70 + rows / 5}[backdrop]
    page = np.array(ringed("#ff00ff", "#c04020"))
    page = np.where((page == (255, 0, 255)).all(2, keepdims=True), np.uint8(behind)[..., None], page)
    assert likeness(figure_of(Image.fromarray(page)).mask, ellipse(240, 400)) > 0.96


@pytest.mark.parametrize("desk", ["#5a3c23", "#c0c0c0"])
def test_a_sheet_on_a_desk_may_lie_in_a_shadow(desk):
    photo = np.array(ImageOps.expand(ringed(), 70, desk).rotate(2, Image.Resampling.BICUBIC, fillcolor=desk))
    light = 0.9 - 0.25 / (1 + np.exp((800 - np.indices(photo.shape[:2]).sum(0)) / 20))
    figure = figure_of(Image.fromarray(np.uint8(photo * light[..., None])))
    assert likeness(figure.mask, ellipse(240, 400)) > 0.95 and not figure.coloured


def test_a_box_leaves_no_specks_or_pinholes_but_keeps_a_hole():
    drawn = np.pad(mug(), 50)
    drawn[150:162, 150:162] = False
    patchy = drawn.copy()
    patchy[15:30, 100:115] = True
    page = read_page(picture_of(np.asarray(Image.fromarray(~drawn).convert("RGBA"))), lambda *_: patchy)
    found = page.marked(Mark(box=(5, 5, 455, 395))).mask
    assert ndimage.label(found)[1] == 1 and likeness(found, mug()) > 0.97
    assert ndimage.label(~np.pad(found, 1))[1] == 2  # The outside and the handle's.


def test_a_ground_line_closes_the_feet_but_not_the_gap_between_them():
    page, arch = Image.new("L", (500, 500), 255), np.ones((300, 300), bool)
    arch[120:, 100:200] = False
    corners = [(100, 400), (100, 100), (400, 100), (400, 400), (300, 400), (300, 220), (200, 220), (200, 400)]
    for line in (corners[:4], corners[4:], [(20, 400), (480, 400)]):
        ImageDraw.Draw(page).line(line, 0, 3)
    assert likeness(figure_of(page).mask, arch) > 0.95


def test_a_soft_pencil_on_a_clear_layer_is_an_outline_unless_lines_are_wires():
    page = Image.new("RGBA", (500, 600))
    ImageDraw.Draw(page).ellipse([130, 100, 369, 499], None, (0, 0, 0, 80), 3)
    assert likeness(figure_of(page).mask, ellipse(240, 400)) > 0.97
    assert likeness(figure_of(page, "every").mask, ellipse(240, 400)) < 0.1


def test_the_opaque_crumbs_of_a_hairline_are_no_sprites():
    page = Image.new("RGBA", (2000, 2400))
    ImageDraw.Draw(page).ellipse([520, 400, 1479, 1999], None, "black", 4)
    figure = figure_of(page.reduce(4))
    assert likeness(figure.mask, ellipse(240, 400)) > 0.97 and not figure.sprite


def test_a_part_that_is_clicked_away_leaves_no_fringe():
    page = Image.new("RGBA", (300, 300))
    ImageDraw.Draw(page).ellipse([10, 220, 290, 280], "navy")
    ImageDraw.Draw(page).rectangle([100, 20, 199, 240], "red")
    figure = figure_of(page, exclude=((50, 250),))
    assert figure.window.ravel() == pytest.approx([20, 100, 241, 200], abs=2)


def test_an_open_outline_and_a_blank_page_are_named():
    page = Image.new("L", (400, 400), 255)
    with pytest.raises(UnvoxelError, match="blank"):
        figure_of(page)
    ImageDraw.Draw(page).arc([50, 50, 350, 350], 15, 345, 0, 3)
    with pytest.raises(UnvoxelError, match="outline is open"):
        figure_of(page)


def sheet_of(folder, **masks):
    return read_files(
        {view: save(folder / f"{view}.png", mask) for view, mask in masks.items()}, {}, reader()
    ).sheet()


def test_views_of_different_sizes_are_matched_by_their_shared_sides(tmp_path):
    sheet = sheet_of(tmp_path, front=ellipse(200, 400), side=ellipse(450, 300), top=ellipse(100, 300))
    assert sheet.sides / sheet.sides[2] == pytest.approx([0.5, 1.5, 1], rel=0.02)
    assert sheet.notes == ()


def test_views_that_cannot_belong_together_name_the_cause(tmp_path):
    front, side = ellipse(150, 300), ellipse(450, 300)
    with pytest.raises(UnvoxelError, match="0.33 times as wide as deep, but .* 1.00 times"):
        sheet_of(tmp_path, front=front, side=side, top=ellipse(200, 200))
    with pytest.raises(UnvoxelError, match="opposite sides, but their outlines differ"):
        sheet_of(tmp_path, front=boot(), back=boot())
    with pytest.raises(UnvoxelError, match=r"side.png \(side\): It holds several figures"):
        sheet_of(tmp_path, front=front, side=np.vstack([side[:100], side[:100] & False, side[200:]]))


def test_a_top_view_is_turned_to_fit_and_tells_which_way_the_side_faces(tmp_path):
    sheet = sheet_of(tmp_path, front=ellipse(150, 300), side=ellipse(450, 300), top=ellipse(300, 100))
    assert sheet.sides / sheet.sides[2] == pytest.approx([0.5, 1.5, 1], rel=0.02)
    # A narrow boot with a wide bar across the top of its shaft.
    side, front = boot(200, 200), np.zeros((200, 200), bool)
    front[:90] = front[:, 75:125] = True
    for drawn, way in ((side, "left"), (side[:, ::-1], "right")):
        sheet = sheet_of(tmp_path, front=front, side=drawn, top=front)
        assert likeness(np.rot90(sheet.outlines[0].mask), side) > 0.98 and f"face {way}." in sheet.notes[0]


@pytest.mark.parametrize("hands_on_hips", [False, True])
@pytest.mark.parametrize("fill", [False, True])
def test_the_gaps_under_the_arms_stay_open(fill, hands_on_hips):
    figure = person("front", fill, hands_on_hips)
    page = Image.alpha_composite(Image.new("RGBA", figure.size, "white"), figure)
    found = figure_of(page).mask
    assert ndimage.label(found[int(0.4 * len(found))])[1] == 3
    assert likeness(found, np.asarray(figure)[..., 3] > 0) > 0.97


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(bool, (6, 7)).filter(np.any))
@example(np.eye(6, 7, dtype=bool))
def test_the_smooth_outline_encloses_the_same_cells(cells):
    segments = outline_of(np.kron(cells, np.ones((4, 4), bool)), 1)
    assert np.array_equal(distances_to(segments / 4 - 0.5, cells.shape) > 0, cells)


def test_the_smooth_outline_has_no_steps_but_keeps_corners():
    points = outline_of(ellipse(300, 300), 1)[:, 0]
    assert abs(np.linalg.norm(points - 150, axis=1) - 150).max() < 0.2
    points = outline_of(np.ones((100, 100), bool), 1)[:, 0]
    assert np.linalg.norm(points, axis=1).min() < 1.2
