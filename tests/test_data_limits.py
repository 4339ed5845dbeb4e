"""Input past a limit is refused before memory is spent on it, and training sets stream."""

import gzip
import io
import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from conversion import complaint
from PIL import Image
from support import DEMO, command


def complaint_under_cap(data):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    return complaint(data, "--threads", 2, preexec_fn=cap)


def encoded(kind, **options):
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, kind, **options)
    return bytearray(file.getvalue())


def huge_png():
    png = encoded("PNG")
    png[16:24] = struct.pack(">II", 60_000, 60_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return png


def huge_jpeg():
    jpeg = encoded("JPEG", progressive=True)
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc2") + 5, 60_000, 60_000)
    return jpeg


def endless_jpeg():
    jpeg = encoded("JPEG", progressive=True)
    return jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * 1000 + jpeg[-2:]


def huge_webp():
    webp = encoded("WEBP")
    struct.pack_into("<HH", webp, 26, 16_383, 16_383)
    return webp


def huge_bmp():
    bmp = encoded("BMP")
    struct.pack_into("<ii", bmp, 18, 2**31 - 1, -(2**31))
    return bmp


def npy_header(*shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": shape}
    )
    return file.getvalue()


def overflowing_npy():
    return npy_header(2**32, 2**32, 2**32, 1)


def gzip_bomb():
    return (
        gzip.compress(struct.pack(">4I", 0x803, 10**6, 28, 28))
        + gzip.compress(bytes(784_000)) * 1000
    )


def zip_bomb():
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("x.npy", "w") as member,
    ):
        member.write(npy_header(260, 1024, 1024))
        for _ in range(260):
            member.write(bytes(1 << 20))
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [huge_png, huge_jpeg, endless_jpeg, huge_webp, huge_bmp, overflowing_npy, gzip_bomb, zip_bomb],
)
def test_small_files_that_claim_too_much(tmp_path, make):
    (tmp_path / "data").write_bytes(make())
    assert "over the limit" in complaint_under_cap(tmp_path / "data")


@pytest.mark.parametrize(
    ("start", "size", "words"),
    [
        (npy_header(1, 20_000, 20_000), 400_000_000, "20000x20000 pixels, over the limit"),
        (npy_header(200_000_000, 1, 1), 200_000_000, "200,000,000 images, over the limit"),
        (npy_header(40_000, 1000, 1000), 40 * 10**9, "over the limit of 32 GiB"),
        (npy_header(1000, 1000, 1000), 10**9, "over the memory that is free"),
        (npy_header(1000, 1000, 1000), 10, "cut short"),
        (bytes(encoded("PNG")), 10**9, "over the limit of 512 MiB"),
        (b"file,label\n" * 100, 10**9, "over the limit of 256 MiB"),
    ],
    ids=["image", "rows", "loaded", "memory", "short", "file", "text"],
)
def test_large_files(tmp_path, start, size, words):
    with open(tmp_path / "data", "wb") as file:
        file.write(start)
        file.truncate(len(start) + size)  # sparse, so it takes no space
    assert words in complaint_under_cap(tmp_path / "data")


# A child's peak counts its parent's memory at the fork, so a small process has to start it.
PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@pytest.mark.parametrize("name", ["train.npz", "train-images-idx3-ubyte.gz"])
def test_profiling_ten_times_the_images_takes_the_same_memory(tmp_path, name):
    def peak_kib(count):
        x = np.zeros((count, 28, 28), np.uint8)
        if name.endswith("npz"):
            np.savez_compressed(tmp_path / name, x=x)
        else:
            (tmp_path / name).write_bytes(
                gzip.compress(struct.pack(">4I", 0x803, *x.shape) + x.tobytes())
            )
        profile = command(
            "profile", DEMO.model, "--data", name, "--out", f"{count}.json", "--threads", 2
        )
        printed = subprocess.check_output([sys.executable, "-c", PEAK_KIB, *profile], text=True)
        assert f"{count:,} images" in printed
        return int(printed.split()[-1])

    # The added images take 56 MB.
    assert peak_kib(80_000) - peak_kib(8_000) < 15_000
