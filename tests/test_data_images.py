"""Decoding and resizing give the same bytes as Pillow."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from conversion import complaint, convert, noise
from graphs import node, save, tensor
from PIL import Image, ImageOps, PngImagePlugin


def photo(height=37, width=53):
    return Image.fromarray(noise(6, 7, 3)).resize((width, height), Image.BICUBIC)


def pillow(path):
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode == "I;16":  # convert() would clip it at 255
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    return np.array(image.convert("RGBA").convert("RGB"))


def assert_decodes_as_pillow(path):
    np.testing.assert_array_equal(convert(path, "--channels", 3).x[0], pillow(path), str(path))


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        *[("BMP", mode, {}) for mode in ("1", "L", "P", "RGB", "RGBA")],
        *[("JPEG", mode, {}) for mode in ("L", "RGB", "CMYK")],
        *[("JPEG", mode, {"progressive": True}) for mode in ("L", "RGB", "CMYK")],
        ("JPEG", "RGB", {"subsampling": 0}),
        ("JPEG", "RGB", {"subsampling": 1}),
        ("JPEG", "RGB", {"keep_rgb": True}),
        *[("TIFF", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        *[("TIFF", "RGB", {"compression": name}) for name in ("tiff_lzw", "tiff_deflate")],
        *[("TIFF", "RGB", {"tiffinfo": {274: turn}}) for turn in (3, 6)],
        ("TIFF", "L", {"big_tiff": True}),
        *[("GIF", mode, {"interlace": on}) for mode in ("L", "P") for on in (False, True)],
        *[("PPM", mode, {}) for mode in ("1", "L", "RGB")],
        *[("WEBP", mode, {"lossless": on}) for mode in ("RGB", "RGBA") for on in (False, True)],
    ],
    ids=str,
)
def test_each_format_is_told_by_content(tmp_path, kind, mode, options):
    image = photo().convert(mode)
    if mode in ("LA", "RGBA", "CMYK"):
        image = Image.merge(mode, [*image.split()[:-1], Image.fromarray(noise(37, 53))])
    image.save(tmp_path / "image.gif", kind, **options)
    assert_decodes_as_pillow(tmp_path / "image.gif")


@pytest.mark.parametrize(
    ("bits", "height", "masks"),
    [
        (4, 3, ()),
        (16, 3, ()),
        (16, 3, (0xF800, 0x07E0, 0x001F)),
        (24, -3, ()),
        (32, 3, (0xFF0000, 0xFF00, 0xFF)),
    ],
)
def test_kinds_of_bmp_that_pillow_does_not_write(tmp_path, bits, height, masks):
    extra = noise(64, seed=1).tobytes() if bits == 4 else struct.pack(f"<{len(masks)}I", *masks)
    header = struct.pack("<IiiHHI20x", 40, 5, height, 1, bits, 3 if masks else 0) + extra
    rows = noise(3, (5 * bits + 31) // 32 * 4).tobytes()
    (tmp_path / "a.bmp").write_bytes(b"BM" + struct.pack("<8xI", 14 + len(header)) + header + rows)
    assert_decodes_as_pillow(tmp_path / "a.bmp")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_orientations(tmp_path, kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        photo().save(tmp_path / "image", kind, exif=exif)
        assert_decodes_as_pillow(tmp_path / "image")


def test_pngsuite_and_real_exif_photos(shared_data):
    formats = shared_data / "formats"
    files = [*formats.glob("pngsuite/*.png"), *formats.glob("exif/*.jpg")]
    assert len(files) > 160
    for path in files:
        assert_decodes_as_pillow(path)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP"])
def test_a_file_that_is_cut_short_is_not_filled_in(tmp_path, kind):
    path = tmp_path / "image"
    Image.fromarray(noise(64, 64, 3)).save(path, kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "is a damaged" in complaint(path)


@pytest.mark.parametrize("size", [(1, 1), (7, 31), (28, 28), (64, 45)])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_resizing_is_pillows_bilinear(tmp_path, size, mode):
    shapes = [*np.random.default_rng(1).integers(1, 130, (20, 2)), (28, 90), (900, 3), (3, 900)]
    for i, shape in enumerate(shapes):
        Image.fromarray(noise(*shape, *[3] * (i % 3 > 0), seed=i)).save(tmp_path / f"{i}.png")
    read = convert(tmp_path, "--size", "{}x{}".format(*size), "--channels", len(mode))
    assert len(read.files) == len(shapes)
    for name, pixels in zip(read.files, read.x, strict=True):
        expected = Image.open(tmp_path / name).convert(mode).resize(size[::-1], Image.BILINEAR)
        np.testing.assert_array_equal(pixels, np.atleast_3d(expected), name)


def resize_and_crop(image, side):
    """What torchvision's Resize(side * 256 / 224) and CenterCrop(side) do to a Pillow image."""
    short = round(side * 256 / 224)
    size = [int(short * length / min(image.size)) for length in image.size]
    left, top = (round((length - side) / 2) for length in size)
    return image.resize(size, Image.BILINEAR).crop((left, top, left + side, top + side))


def assert_crops(data, root, side):
    read = convert(data, "--size", side, "--crop", "--channels", 3)
    for name, pixels in zip(read.files, read.x, strict=True):
        expected = resize_and_crop(Image.open(root / name).convert("RGB"), side)
        np.testing.assert_array_equal(pixels, expected, name)
    return len(read.files)


def test_cropping(tmp_path):
    for i, shape in enumerate(np.random.default_rng(2).integers(29, 130, (30, 2))):
        Image.fromarray(noise(*shape, 3, seed=i)).save(tmp_path / f"{i}.png")
    assert assert_crops(tmp_path, tmp_path, 28) == 30


def test_imagenet_photos(shared_data):
    folder = shared_data / "imagenet"
    assert assert_crops(folder / "labels.csv", folder, 224) == 200


def test_an_image_of_the_right_size_is_not_cropped_again(tmp_path):
    photo(28, 28).save(tmp_path / "a.png")
    np.testing.assert_array_equal(convert(tmp_path, "--size", 28, "--crop").x[0], photo(28, 28))


@pytest.mark.parametrize(
    "text", ["P1 3 2 0 1 0\n101\n", "P2\n# note\n2 1 15 0 7\n", "P3 1 1 255 1 2 3 "]
)
def test_pnm_as_text(text):
    Path("image").write_text(text)
    assert_decodes_as_pillow("image")


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PPM"])
def test_a_file_that_is_cut_short_is_named(kind):
    photo().save("image", kind)
    Path("image").write_bytes(Path("image").read_bytes()[:900])
    assert "image: is a" in complaint("image")


def test_orientation_wherever_pillow_finds_it():
    exif = Image.Exif()
    exif[274] = 6
    xmp = b'<rdf:Description tiff:Orientation="6"/>'
    photo().save("a.jpg", xmp=xmp)
    photo().save("a.webp", xmp=xmp.replace(b'n="6"/', b"n>6<"))
    hexadecimal = f"\nexif\n  20\n{exif.tobytes().hex()}\n"
    for i, (key, text) in enumerate(
        [("XML:com.adobe.xmp", xmp.decode()), ("Raw profile type exif", hexadecimal)]
    ):
        info = PngImagePlugin.PngInfo()
        info.add_itxt(key, text, zip=bool(i))
        photo().save(f"a{i}.png", pnginfo=info)
    photo().save("a2.png")
    plain, chunk = Path("a2.png").read_bytes(), b"eXIf" + exif.tobytes()[6:]
    late = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    Path("a2.png").write_bytes(plain[:-12] + late + plain[-12:])
    for path in Path().glob("a*"):
        assert pillow(path).shape == (53, 37, 3), path
        assert_decodes_as_pillow(path)


def as_fed(spec):
    pool = [node("GlobalAveragePool", ["x"], ["pool"]), node("Flatten", ["pool"], ["y"])]
    save("m.onnx", pool, [tensor("x", [1, 3, 20, 20])], [tensor("y", [1, 3])])
    photo().save("a.png")
    return convert("a.png", "--model", "m.onnx", "--preprocess", spec).x[0]


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "nearest", "lanczos"])
def test_each_filter_and_a_share_of_the_crop(name):
    resized = photo().resize((35, 25), Image.Resampling[name.upper()])
    np.testing.assert_array_equal(as_fed(f"unit:crop=0.8:{name}"), resized.crop((8, 2, 28, 22)))


@pytest.mark.parametrize(("spec", "top"), [("letterbox", 3), ("letterbox=corner", 0)])
def test_letterbox(spec, top):
    expected = Image.new("RGB", (20, 20), (114, 114, 114))
    expected.paste(photo().resize((20, 14), Image.BILINEAR), (0, top))
    np.testing.assert_array_equal(as_fed(spec), expected)
