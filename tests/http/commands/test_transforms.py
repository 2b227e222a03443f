"""`assay transform`: the corruptions against their definitions, and the files that people have."""

import io
import struct
import subprocess
import zlib

import numpy as np
import pytest
from corruptions import SEVERITIES, TABLE, corrupt
from PIL import Image, ImageOps
from scipy import ndimage
from service import BINARY

EXACT = ["pixelate", "jpeg_compression"]
SMOOTH = ["defocus_blur", "zoom_blur", "brightness", "contrast"]
RANDOM = [name for name in TABLE if name not in EXACT + SMOOTH]


def picture(width, height):
    """Soft patches of colour with hard edges, some of them pure black or white."""
    rng = np.random.default_rng(1)
    patches = ndimage.gaussian_filter(rng.normal(size=(height, width, 3)), (3, 3, 0))
    pixels = (128 + 60 * patches / patches.std()).clip(0, 255).astype(np.uint8)
    pixels[5:15, 5:20], pixels[20:28, 10:30] = 0, 255
    return pixels


def transform(folder, *flags, output="out"):
    command = [BINARY, "transform", folder / "in", folder / output, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def read(path):
    return np.asarray(Image.open(path)).astype(int)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path


def clean_copy(folder, file):
    (folder / "in" / "a.jpg").write_bytes(file)
    done = transform(folder, "--transform", "contrast", "--severity", "1")
    assert done.returncode == 0, done.stderr
    return read(folder / "out" / "clean" / "a.png")


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_of(width, height, depth, colour_type, rows, interlace=0):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace)
    data = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + data) + chunk(b"IEND")


@pytest.mark.parametrize("size", [(97, 61), (32, 45)])
@pytest.mark.parametrize("name", EXACT + SMOOTH)
def test_fixed_transforms_give_the_definitions_pixels(folder, name, size):
    pixels = picture(*size)
    Image.fromarray(pixels).save(folder / "in" / "a.png")
    assert transform(folder, "--transform", name).returncode == 0
    for severity in SEVERITIES:
        ours = read(folder / "out" / f"{name}-{severity}" / "a.png")
        gap = abs(ours - corrupt(name, pixels, severity, None))
        assert gap.max() <= (name in SMOOTH) and gap.mean() < 0.02, severity


def statistics(result, pixels):
    change = result.astype(int) - pixels
    roughness = [abs(np.diff(change, axis=axis)).mean() for axis in (0, 1)]
    return [change.mean(), change.std(), result.std(), *roughness]


def assert_alike(ours, theirs):
    """Two samples' means agree within their sampling error."""
    error = np.sqrt((np.var(ours, axis=0) + np.var(theirs, axis=0)) / len(ours))
    gap = abs(np.mean(ours, axis=0) - np.mean(theirs, axis=0))
    assert (gap <= 4 * error + 0.05).all(), (np.mean(ours, axis=0), np.mean(theirs, axis=0))


def compare_statistically(folder, name, pixels, severities, draws):
    for draw in range(draws):
        Image.fromarray(pixels).save(folder / "in" / f"{draw}.png", compress_level=0)
    listed = ",".join(map(str, severities))
    assert transform(folder, "--transform", name, "--severity", listed).returncode == 0
    rng = np.random.default_rng(0)
    for severity in severities:
        ours = [read(path) for path in (folder / "out" / f"{name}-{severity}").iterdir()]
        theirs = [corrupt(name, pixels, severity, rng) for _ in ours]
        assert_alike(*([statistics(each, pixels) for each in side] for side in (ours, theirs)))


@pytest.mark.parametrize("name", RANDOM)
def test_random_transforms_give_the_definitions_statistics(folder, name):
    compare_statistically(folder, name, picture(96, 72), SEVERITIES, 24)


@pytest.mark.parametrize(("name", "size"), [("fog", (600, 40)), ("elastic_transform", (48, 1300))])
def test_shortcuts_for_large_images_keep_the_statistics(folder, name, size):
    compare_statistically(folder, name, picture(*size), [5], 16)


def test_pixels_depend_on_the_seed_and_the_name_and_not_on_threads(folder):
    for name in "abcd":
        Image.fromarray(picture(40, 40)).save(folder / "in" / f"{name}.png")

    def files(output, *flags):
        transform(folder, "--transform", "fog,snow", "--severity", "2", *flags, output=output)
        return [path.read_bytes() for path in sorted((folder / output).glob("*-2/*"))]

    alone = files("alone", "--threads", "1")
    assert len(set(alone)) == 8
    assert files("together", "--threads", "4") == alone
    assert not set(files("reseeded", "--seed", "-7")) & set(alone)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_orientation_is_honoured(folder, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(Image.fromarray(picture(50, 34)), kind, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert np.array_equal(clean_copy(folder, file), upright)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGBA")),
        ("PNG", "P", {"transparency": 3}),
        ("JPEG", "L", {}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "RGB", {"progressive": True, "subsampling": 1}),
    ],
)
def test_colour_modes_become_the_rgb_that_pillow_gives(folder, kind, mode, options):
    image = Image.fromarray(picture(50, 34)).convert(mode)
    if mode in ("LA", "RGBA", "CMYK"):
        image = Image.merge(mode, [*image.split()[:-1], image.split()[0].rotate(180)])
    file = saved(image, kind, **options)
    expected = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
    assert abs(clean_copy(folder, file) - expected).max() <= (mode == "CMYK")


def test_sixteen_bits_keep_their_high_byte(folder):
    assert clean_copy(folder, png_of(2, 1, 16, 0, [b"\x12\xff\x80\x00"])).tolist() == [
        [[0x12] * 3, [0x80] * 3]
    ]


def test_an_interlaced_png_is_put_together(folder):
    file = png_of(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], interlace=1)
    assert clean_copy(folder, file)[..., 0].tolist() == [[1, 2], [3, 4]]


def test_stray_bytes_between_a_jpegs_segments_are_harmless(folder):
    file = saved(Image.fromarray(picture(50, 34)), "JPEG")
    padded = file.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)
    assert np.array_equal(clean_copy(folder, padded), Image.open(io.BytesIO(file)))


def test_bad_files_are_named_and_the_rest_are_written(folder):
    jpeg, png = (saved(Image.fromarray(picture(50, 34)), kind) for kind in ("JPEG", "PNG"))
    bad = {
        "cut.jpg": (jpeg[:-200], "damaged"),
        "cut-behind-stray-bytes.jpg": (
            jpeg.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)[:-200],
            "damaged",
        ),
        "headless.jpg": (jpeg[:100], "damaged"),
        "short.png": (png[:-200], "ends too soon"),
        "huge.png": (png_of(9000, 9000, 8, 0, []), "9000x9000"),
        "long.png": (png_of(2**31 - 1, 1, 8, 0, []), "on a side"),
        "empty.png": (b"", "empty"),
        "page.jpg": (b"<html>", "not a JPEG or a PNG"),
        "pointer.jpg": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    }
    for name, (file, _) in bad.items():
        (folder / "in" / name).write_bytes(file)
    (folder / "in" / "deep").mkdir()
    (folder / "in" / "deep" / "good.v2.JPEG").write_bytes(jpeg)
    (folder / "in" / "notes.txt").write_text("not an image")
    done = transform(folder, "--transform", "fog", "--severity", "3", "--jpeg")
    assert done.returncode == 2 and "9 of 10 images" in done.stderr
    for name, (_, cause) in bad.items():
        assert any(f" {name}:" in line and cause in line for line in done.stderr.splitlines()), name
    written = sorted(str(path.relative_to(folder)) for path in folder.glob("out/**/*.*"))
    assert written == ["out/clean/deep/good.v2.jpg", "out/fog-3/deep/good.v2.jpg"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--transform", "fogg"], 'did you mean "fog"'),
        (["--transform", "elastic"], '"elastic_transform"'),
        (["--transform", "frost"], "photographs"),
        (["--severity", "1,6"], "expected 1 to 5"),
        ([], "holds no .jpg"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(folder, flags, message):
    done = transform(folder, *flags)
    assert done.returncode == 2 and message in done.stderr
    assert not (folder / "out").exists()


def test_nothing_is_overwritten(folder):
    Image.new("RGB", (4, 4)).save(folder / "in" / "a.png")
    assert transform(folder, "--transform", "fog").returncode == 0
    assert "exists already" in transform(folder, "--transform", "fog").stderr
    Image.new("RGB", (4, 4)).save(folder / "in" / "a.jpg")
    assert "same stem" in transform(folder, "--transform", "fog", output="other").stderr


def test_the_service_lists_the_transforms(service):
    listed = service.get("/v1/transforms")["items"]
    assert [item["name"] for item in listed] == list(TABLE)
    assert [item["name"] for item in listed if item["random"]] == RANDOM
    fog = next(item for item in listed if item["name"] == "fog")
    assert fog["severities"][2]["parameters"] == {"strength": 2.5, "roughness_decay": 1.7}
