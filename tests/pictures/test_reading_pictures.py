import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from unvoxel import UnvoxelError
from unvoxel.pictures.picture import photo_files, read_picture

QUARTERS = np.uint8([[(220, 30, 30), (30, 200, 30)], [(30, 30, 220), (128, 128, 128)]])
IMAGE = Image.fromarray(QUARTERS.repeat(20, 0).repeat(30, 1))
# By EXIF orientation: what a camera does to the picture that should be seen.
STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def quarters(picture):
    height, width = picture.pixels.shape[:2]
    return picture.pixels[height // 4 :: height // 2, width // 4 :: width // 2].astype(int)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientation_is_applied(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    picture = read_picture(saved(IMAGE.transpose(Image.Transpose[STORED[orientation]]), kind, exif=exif))
    assert picture.size == (60, 40) and picture.mask is None
    assert abs(quarters(picture) - QUARTERS).max() < 12


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("L", "JPEG"), ("P", "PNG"), ("LA", "PNG"), ("RGBA", "WEBP")]
)
def test_colour_modes(mode, kind):
    image = IMAGE.quantize(4) if mode == "P" else IMAGE.convert(mode)
    picture = read_picture(saved(image, kind))
    assert abs(quarters(picture) - np.array(image.convert("RGB"))[10::20, 15::30]).max() < 12
    assert picture.mask is None


def test_sixteen_bits_are_scaled_not_clipped():
    grey = np.uint16([[0, 20000], [40000, 65535]]).repeat(20, 0).repeat(20, 1)
    assert quarters(read_picture(saved(Image.fromarray(grey), "PNG")))[..., 0].tolist() == [
        [0, 78],
        [156, 255],
    ]


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    assert (
        abs(quarters(read_picture(saved(IMAGE, "PNG", icc_profile=swapped))) - QUARTERS[..., ::-1]).max() < 3
    )
    assert (quarters(read_picture(saved(IMAGE, "PNG", icc_profile=b"nonsense"))) == QUARTERS).all()


def test_fifty_megapixels_are_scaled_down_and_keep_their_coordinates():
    picture = read_picture(saved(IMAGE.resize((8700, 5800), Image.Resampling.NEAREST), "JPEG"))
    assert picture.size == (8700, 5800) and max(picture.pixels.shape) == 2048
    assert abs(picture.pixels[300, 1500].astype(int) - QUARTERS[0, 1]).max() < 6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: saved(Image.new("1", (12000, 11000)), "PNG"), "megapixels"),
        (lambda: saved(Image.new("1", (20000, 11000)), "PNG"), "megapixels"),
        (lambda: saved(IMAGE.resize((4, 4)), "PNG"), "only 4 x 4"),
        (lambda: saved(IMAGE, "BMP"), "not a JPEG, PNG or WebP"),
        (lambda: saved(IMAGE, "JPEG")[:-200], "damaged"),
        (lambda: b"", "empty"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad.jpg").write_bytes(content())
    with pytest.raises(UnvoxelError, match=f"bad.jpg: .*{message}"):
        read_picture(tmp_path / "bad.jpg")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP"]),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4),
)
def test_a_corrupted_file_is_read_or_refused(kind, changes):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = bytearray(saved(IMAGE, kind, exif=exif))
    for place, value in changes:
        content[place % len(content)] = value
    try:
        assert read_picture(bytes(content)).pixels.shape[2] == 3
    except UnvoxelError as error:
        assert "image" in str(error)


def test_alpha_or_a_mask_is_the_cutout(tmp_path):
    left = np.tile(np.arange(60) < 30, (40, 1))
    clear = IMAGE.copy()
    clear.putalpha(Image.fromarray(left))
    assert (read_picture(saved(clear, "PNG")).mask == left).all()
    Image.fromarray(np.uint8(~left)).save(tmp_path / "ones.png")
    assert (read_picture(saved(clear, "PNG"), tmp_path / "ones.png").mask == ~left).all()
    Image.new("L", (40, 40)).save(tmp_path / "square.png")
    with pytest.raises(UnvoxelError, match="proportions"):
        read_picture(saved(IMAGE, "PNG"), tmp_path / "square.png")


def test_a_folder_gives_its_photos_once(tmp_path):
    for name in ("b.JPG", "a.webp", "._a.webp", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in photo_files([tmp_path, tmp_path / "b.JPG"])] == ["a.webp", "b.JPG"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(UnvoxelError, match="no photos"):
        photo_files([tmp_path / "empty"])


def test_photos_that_cannot_be_read_are_named_unless_they_have_a_twin(tmp_path):
    for name in ("a.HEIC", "b.dng", "b.jpg"):
        (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic")
    assert photo_files([tmp_path]) == [tmp_path / "b.jpg", tmp_path / "a.HEIC"]
    with pytest.raises(UnvoxelError, match="HEIC photos cannot be read"):
        read_picture(tmp_path / "a.HEIC")
