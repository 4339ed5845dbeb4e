"""Arrays as NumPy, MNIST and CIFAR store them."""

import gzip
import pickle
import struct

import numpy as np
import pytest
from conversion import complaint, convert, noise
from support import DEMO, refusal, run_nnfuzz

X = noise(5, 6, 7, 3)
GREY = noise(5, 8, 8, 1)
Y = [2, 0, 1, 2, 1]


@pytest.fixture
def npz(tmp_path):
    def save(**arrays):
        np.savez_compressed(tmp_path / "data.npz", **arrays)
        return tmp_path / "data.npz"

    return save


def assert_reads(data, x, y, *flags):
    read = convert(data, *flags)
    np.testing.assert_array_equal(read.x, x)
    assert read.y == y


IMAGES = {
    **{
        kind: (X.astype(kind), X)
        for kind in ["u1", "<i2", ">u2", ">i4", "<u8", "<f2", ">f4", "<f8"]
    },
    **{f"unit {kind}": ((X / 255).astype(kind), X) for kind in ["<f2", "<f4", ">f8"]},
    "16 bits": (X.astype("u2") * 257, X),
    "bool": (X > 127, (X > 127) * 255),
    "nchw": (X.transpose(0, 3, 1, 2).copy(), X),
    "fortran": (np.asfortranarray(X), X),
    "fortran nchw floats": (np.asfortranarray(X.transpose(0, 3, 1, 2) / 255), X),
    "alpha": (np.concatenate([X, X[..., :1]], axis=3), X),
    "nhw": (GREY[..., 0], GREY),
    "n1hw": (GREY.reshape(5, 1, 8, 8), GREY),
    "flat": (GREY.reshape(5, 64), GREY),
}


@pytest.mark.parametrize("case", IMAGES)
def test_types_and_layouts(npz, case):
    stored, expected = IMAGES[case]
    assert_reads(npz(x=stored, y=Y), expected, Y)


LABELS = {
    "bytes": np.array(Y, "u1"),
    "big-endian": np.array(Y, ">i4"),
    "floats": np.array(Y, "f4"),
    "column": np.array(Y)[:, None],
    "row": np.array(Y)[None],
    "one-hot": np.eye(3, dtype=bool)[Y],
    "smoothed fortran one-hot": np.asfortranarray(np.eye(3)[Y] * 0.9 + 0.03),
    "names": np.array(["ant", "bee", "猫"])[Y],
    "byte names": np.array([b"ant", b"bee", b"c"])[Y],
    "digits": np.array(Y).astype(str),
}


@pytest.mark.parametrize("case", LABELS)
def test_labels(npz, case):
    assert_reads(npz(x=X, y=LABELS[case]), X, Y)


@pytest.mark.parametrize(
    "keys", ["images labels", "X Y", "data target", "arr_0 arr_1", "x_test y_test", "valX valY"]
)
def test_usual_keys(npz, keys):
    assert_reads(npz(**dict(zip(keys.split(), (X, Y), strict=True))), X, Y)


def test_an_export_is_data_again(npz):
    path = npz(reference=255 - X, predicted=[0] * 5, seed=[9] * 5, index=[7] * 5, x=X, y=Y)
    assert_reads(path, X, Y)
    assert_reads(f"{path}:reference", 255 - X, Y)


def test_parts_are_chosen_after_a_colon(npz):
    path = npz(x_train=X, y_train=Y, x_test=GREY[:2], y_test=[4, 5])
    assert f"choose one, as in {path}:test" in complaint(path)
    assert_reads(f"{path}:train", X, Y)
    assert_reads(f"{path}:x_test", GREY[:2], [4, 5])
    assert "its arrays are x_test, x_train" in complaint(f"{path}:val")


def test_unlabelled_arrays(npz, tmp_path):
    assert_reads(npz(anything=X), X, None)
    assert "without labels" in convert(npz(x=X, answers=Y)).console
    np.save(tmp_path / "one.npy", X[0])
    assert_reads(tmp_path / "one.npy", X[:1], None)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_finds_its_labels_by_name(tmp_path, version):
    with open(tmp_path / "x_test.npy", "wb") as file:
        np.lib.format.write_array(file, X, version)
    assert_reads(tmp_path / "x_test.npy", X, None)
    np.save(tmp_path / "y_test.npy", Y)
    assert_reads(tmp_path / "x_test.npy", X, Y)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": X, "y": Y[:4]}, "4 labels for 5 images"),
        ({"x": X, "y": [0, 1, -1, 0, 0]}, "negative label -1"),
        ({"x": X, "y": [0, 1, 0.5, 0, 0]}, "image 2 is 0.5"),
        ({"x": X, "y": np.ones((5, 3))}, "not one-hot"),
        ({"x": X, "y": np.array(Y, object)}, "pickled"),
        ({"x": np.array([X[0], None], object)}, "pickled"),
        ({"x": X / 127.5 - 1}, "--preprocess"),
        ({"x": X.astype(int) * 4}, "0 to 255"),
        ({"x": X * np.nan}, "nan"),
        ({"x": X.astype(complex)}, "<c16"),
        ({"x": np.zeros(5, "u1,f4")}, "structured"),
        ({"x": X[:0]}, "no images"),
        ({"x": np.zeros((5, 13))}, "not a set of images"),
        ({"x": np.zeros((5, 6, 6, 7))}, "not a set of images"),
        ({"a": X, "b": X}, "data.npz:a"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_name_the_file_and_cause(npz, arrays, words):
    message = complaint(npz(**arrays))
    assert "data.npz" in message
    assert words in message


def test_flat_rows_fit_a_model_of_their_size(npz):
    seeds = np.load(DEMO.seeds)
    expected = run_nnfuzz("inspect", DEMO.model, "--data", DEMO.seeds)["accuracy"]
    flat = npz(x=seeds["x"].reshape(-1, 784) / 255, y=seeds["y"])
    assert run_nnfuzz("inspect", DEMO.model, "--data", flat)["accuracy"] == expected > 0.9


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": noise(5, 32, 32, 3), "y": Y}, "the model takes 28x28x1 grey"),
        ({"x": noise(5, 100), "y": Y}, "flat rows need 28x28 values"),
        ({"x": noise(1, 28, 28), "y": [37]}, "classes are 0 to 9"),
    ],
    ids=["cifar", "features", "label"],
)
def test_data_that_is_not_for_the_model(npz, arrays, words):
    assert words in refusal("inspect", DEMO.model, "--data", npz(**arrays))


def test_damaged_archives(tmp_path):
    path = tmp_path / "data.npz"
    np.savez(path, x=noise(500, 28, 28))
    whole = path.read_bytes()
    path.write_bytes(whole[:300_000] + bytes([whole[300_000] ^ 1]) + whole[300_001:])
    assert "CRC" in complaint(path)
    path.write_bytes(whole[:1000])
    assert "damaged or incomplete" in complaint(path)


def idx(array):
    return (
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()
    )


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"),
        ("train-images.idx3-ubyte", "train-labels.idx1-ubyte"),
        ("train-images-idx3-ubyte", "train-labels-idx1-ubyte.gz"),
    ],
)
def test_idx(tmp_path, images, labels):
    def save(name, content):
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)

    save(images, idx(GREY[..., 0]))
    assert "without labels" in convert(tmp_path / images).console
    save(labels, idx(np.array(Y, "u1")))
    assert_reads(tmp_path / images, GREY, Y)
    assert "name the images instead" in complaint(tmp_path / labels)
    save(images, idx(GREY[..., 0])[:-1])
    assert "cut short" in complaint(tmp_path / images)


def cifar(x, *labels):
    return (
        np.column_stack([*labels, x.transpose(0, 3, 1, 2).reshape(len(x), -1)])
        .astype("u1")
        .tobytes()
    )


def test_cifar_10(tmp_path):
    x = noise(5, 32, 32, 3)
    (tmp_path / "data_batch_1.bin").write_bytes(cifar(x[:2], Y[:2]))
    (tmp_path / "data_batch_2.bin").write_bytes(cifar(x[2:], Y[2:]))
    (tmp_path / "test_batch.bin").write_bytes(cifar(x[:1], [9]))
    (tmp_path / "batches.meta.txt").write_text("airplane\nautomobile\nbird\n\n")
    assert_reads(tmp_path, x, Y)
    assert_reads(f"{tmp_path}:test", x[:1], [9])
    assert_reads(tmp_path / "data_batch_2.bin", x[2:], Y[2:])
    assert convert(tmp_path).summary["class_names"] == ["airplane", "automobile", "bird"]
    (tmp_path / "data_batch_2.bin").write_bytes(cifar(x, Y)[:-5])
    assert "data_batch_2.bin: is not a whole CIFAR batch" in complaint(tmp_path)


def test_cifar_100_gives_fine_labels(tmp_path):
    x = noise(2, 32, 32, 3)
    (tmp_path / "train.bin").write_bytes(cifar(x, [19, 3], [99, 40]))
    assert_reads(tmp_path, x, [99, 40])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pickle.dumps({"data": X}), "pickle"),
        (b"", "is empty"),
        (bytes(range(100)), "not a form of DATA"),
        (b"just some words\n", "CSV of file and label"),
    ],
    ids=["pickle", "empty", "binary", "text"],
)
def test_files_that_are_not_data(tmp_path, content, words):
    (tmp_path / "data").write_bytes(content)
    assert words in complaint(tmp_path / "data")


def test_real_mnist(shared_data):
    def unpacked(name, header):
        return np.frombuffer(
            gzip.decompress((shared_data / "mnist" / name).read_bytes())[header:], "u1"
        )

    x = unpacked("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
    y = unpacked("t10k-labels-idx1-ubyte.gz", 8).tolist()
    assert_reads(shared_data / "mnist/t10k-images-idx3-ubyte.gz", x, y)
