"""One picture with several views: what is proposed, and how that is corrected."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from view_drawings import boot, ellipse, likeness, person, reader, save, vase

from unvoxel import Mark, Pick, UnvoxelError
from unvoxel.cli import main
from unvoxel.drawings.layout.files import read_files

FRONT, SIDE = (95, 130, 305, 725), (505, 130, 635, 725)  # On the character sheet.


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def character_sheet(fill=True, facing_right=False):
    """With a title, labels, guides, swatches, a dimension line and a larger illustration."""
    page = Image.new("RGBA", (1300, 860), "white")
    draw = ImageDraw.Draw(page)
    for row in (130, 300, 724):
        draw.line([(20, row), (780, row)], "#8090b0")
    side = ImageOps.mirror(person("side", fill)) if facing_right else person("side", fill)
    page.alpha_composite(person("front", fill), (40, 120))
    page.alpha_composite(side, (400 if facing_right else 420, 120))
    draw.polygon([(900, 60), (1250, 200), (1100, 800), (860, 500)], "orange" if fill else None, "black", 2)
    draw.text((30, 20), "The hero, sheet 2", "black", font_size=60)
    draw.text((150, 740), "FRONT", "black", font_size=26)
    draw.line([(820, 130), (820, 724)], "black", 2)
    for number, colour in enumerate(("red", "navy", "tan")):
        draw.rectangle([400 + 70 * number, 780, 455 + 70 * number, 835], colour)
    page.convert("RGB").save("sheet.png")
    return Path("sheet.png")


def read(picks=None, **paths):
    return read_files(paths, picks or {}, reader())


def boxes(reading):
    return {view: tuple(each.figure.window[:, ::-1].ravel()) for view, each in reading.choices.items()}


@pytest.mark.parametrize("facing_right", [False, True])
@pytest.mark.parametrize("fill", [False, True])
def test_a_character_sheet_gives_its_front_and_its_side_facing_left(fill, facing_right):
    reading = read(sheet=character_sheet(fill, facing_right))
    assert boxes(reading) == {"front": pytest.approx(FRONT, abs=4), "side": pytest.approx(SIDE, abs=4)}
    assert reading.choices["side"].flip == facing_right
    assert likeness(reading.choices["side"].posed.mask, np.asarray(person("side"))[..., 3] > 0) > 0.95


def test_a_sheet_that_is_given_as_a_view_is_no_crowd():
    path = character_sheet()
    assert boxes(read(front=path)) == boxes(read(front=path, side=path)) == boxes(read(sheet=path))
    with pytest.raises(UnvoxelError, match=r"sheet.png \(front\): It holds several figures"):
        read(front=path, side=save(Path("side.png"), vase())).sheet()


def test_picks_overrule_the_proposal():
    path = character_sheet()
    moved = read({"back": Pick(Mark(point=(200, 300))), "side": Pick(flip=True, turn=90)}, sheet=path)
    assert boxes(moved).keys() == {"back", "side"} and boxes(moved)["back"] == pytest.approx(FRONT, abs=4)
    upright = np.asarray(person("side"))[..., 3] > 0
    assert likeness(moved.choices["side"].posed.mask, np.rot90(upright[:, ::-1], -1)) > 0.95
    picks = {"front": Pick(Mark(box=(840, 820, 1280, 40))), "side": Pick(use=False)}
    assert boxes(read(picks, sheet=path)) == {"front": pytest.approx((860, 60, 1250, 800), abs=6)}
    headless = read({"side": Pick(Mark(exclude=((600, 160),)))}, sheet=path).choices["side"].figure
    assert not headless.mask[30, -25] and headless.mask[150, -25]
    with pytest.raises(UnvoxelError, match="no view called 'rear'"):
        read({"rear": Pick()}, sheet=path)


def test_a_mark_on_another_file_overrules_nothing_on_the_sheet():
    side = save(Path("side.png"), vase(), margin=130)  # Its middle is where the sheet has its front.
    reading = read({"side": Pick(Mark(point=(230, 280)))}, sheet=character_sheet(), side=side)
    assert reading.choices.keys() == {"front", "side"}


def test_a_faint_blueprint_in_a_frame_gives_four_views():
    page = Image.new("L", (900, 900), 255)
    draw = ImageDraw.Draw(page)
    draw.rectangle([20, 20, 880, 880], None, 190)
    draw.rounded_rectangle([150, 60, 750, 320], 90, None, 190)
    draw.polygon([(150, 560), (150, 470), (330, 450), (400, 380), (700, 380), (750, 560)], None, 190)
    for left in (120, 500):
        draw.polygon(
            [
                (left, 820),
                (left, 720),
                (left + 50, 640),
                (left + 210, 640),
                (left + 260, 720),
                (left + 260, 820),
            ],
            None,
            190,
        )
    for left in (520, 700):
        draw.ellipse([left, 740, left + 40, 780], None, 190)  # Headlights.
    page.save("car.png")
    reading = read(sheet=Path("car.png"))
    corners = {view: box[:2] for view, box in boxes(reading).items()}
    wanted = {"front": (500, 640), "back": (120, 640), "side": (150, 380), "top": (150, 60)}
    assert corners == {view: pytest.approx(corner, abs=3) for view, corner in wanted.items()}
    assert reading.choices["top"].turn == 270 and "taken to face left" in reading.notes[0]
    assert reading.sheet().sides / reading.sheet().sides[2] == pytest.approx([1.44, 3.33, 1], rel=0.02)
    assert read({"side": Pick(flip=True)}, sheet=Path("car.png")).choices["top"].turn == 90


def test_figures_that_are_no_views_of_one_thing_are_asked_about(capsys):
    save(
        "things.png",
        np.hstack([boot(), np.zeros((300, 60), bool), np.pad(ellipse(150, 170), [(130, 0), (0, 0)])]),
    )
    assert main(["views", "--sheet", "things.png", "-o", "a.glb"]) == 1
    assert "Mark each view with a box or a click" in capsys.readouterr().err
    arguments = ["--point", "front", "430", "250", "--turn", "front", "90", "-o", "seen.png"]
    assert main(["views", "--sheet", "things.png", *arguments]) == 0
    seen = np.asarray(Image.open("seen.png")).astype(int)
    scale = seen.shape[1] / 530
    taken, left = (seen[int(250 * scale), int(x * scale)] for x in (430, 250))
    assert taken.max() == 0 and left[2] > left[0] + 50
