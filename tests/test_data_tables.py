"""Labels as people keep them. Each image's grey level is ten times its class."""

import json
from pathlib import Path

import numpy as np
import pytest
from conversion import complaint, convert, noise, put_image

LABELS = [2, 0, 1, 1]
NAMES = ["zebra", "cat", "no"]


def put_images(folder):
    for i, label in enumerate(LABELS):
        put_image(Path(folder) / f"im_{i}.png", 10 * label)


def write(path, header, line):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rows = [line(i, label) for i, label in enumerate(LABELS)]
    Path(path).write_text("\n".join([header, *rows] if header else rows) + "\n")


def assert_read(*arguments):
    found = convert(*arguments)
    assert len(found.y) == len(LABELS) and found.y == (found.x[:, 0, 0, 0] // 10).tolist()
    return found


def json_line(i, label):
    return json.dumps({"file_name": f"im_{i}.png", "label": label, "boxes": {"a": [1]}})


def one_hot(i, label):
    return f"im_{i}.png, " + ", ".join(str(int(label == k)) for k in range(3))


@pytest.mark.parametrize(
    ("table", "header", "line"),
    [
        ("metadata.csv", "file_name,text,label", lambda i, y: f'im_{i}.png,"a, b",{y}'),
        ("Metadata.CSV", "File_Name;Label", lambda i, y: f"im_{i}.png;{y}"),
        ("metadata.jsonl", "", json_line),
        ("_classes.csv", "filename, zebra, cat, no", one_hot),
        ("val_annotations.txt", "", lambda i, y: f"im_{i}.png\tn0{y}\t0\t2\t3\t3"),
    ],
)
@pytest.mark.parametrize("inner", [".", "images"])
def test_a_usual_table_in_the_folder_gives_its_labels(table, header, line, inner):
    put_images(f"set/{inner}")
    write(f"set/{table}", header, line)
    assert table in assert_read("set").console
    assert_read(f"set/{table}")


@pytest.mark.parametrize(
    ("table", "folder", "cell", "flags"),
    [
        ("val.csv", "val", "im_{}", []),
        ("val_labels.csv", "val", "IM_{}.PNG", []),
        ("meta/val.txt", "val", "im_{}.png", []),
        ("export.csv", "images", "/data/upload/3/0a1b2c3d-im_{}.png", []),
        ("export.csv", "images/deep", "C:\\photos\\im_{}.png", []),
        ("export.csv", "images", "https://example.com/a/im_{}.png?size=2", []),
        ("lists/a.csv", "elsewhere", "im_{}", ["--images", "elsewhere"]),
    ],
)
def test_images_are_found_by_what_the_table_calls_them(table, folder, cell, flags):
    put_images(folder)
    write(table, "id,image,class", lambda i, y: f"{i},{cell.format(i)},{y}")
    assert_read(table, *flags)


def test_ids_that_are_numbers_are_not_taken_for_labels():
    for i, label in enumerate(LABELS):
        put_image(Path(f"train/{i}.png"), 10 * label)
    write("train.csv", "label,id", lambda i, y: f"{y},{i}")
    assert_read("train.csv")


@pytest.mark.parametrize(
    ("header", "line", "words"),
    [
        ("file,label", lambda i, y: f"im_{i}.png,{y if i else '#REF!'}", "line 2"),
        ("file,label", lambda i, y: f"im_{i}.png,{y if i < 3 else 'l'}", "line 5"),
        ("file,a,b,c", lambda i, y: one_hot(i, y if i < 3 else 7), "line 5 marks 0 classes"),
        ("", lambda i, y: json_line(i, y if i < 2 else [0, 1]), "line 3 has 2 labels"),
        ("", lambda i, y: json_line(i, y)[: None if i < 2 else -1], "line 3 is not valid JSON"),
        ("file,label", lambda i, y: f"other_{i}.png,{y}", "other_0.png of line 2"),
    ],
)
def test_a_fault_is_named_by_its_line(header, line, words):
    put_images(".")
    write("table.txt", header, line)
    assert words in complaint("table.txt")


def test_a_name_that_two_files_have_is_refused():
    put_images("images/a")
    put_images("images/b")
    write("list.csv", "image,label", lambda i, y: f"im_{i},{y}")
    assert "a/im_0.png or b/im_0.png" in complaint("list.csv")


@pytest.mark.parametrize("table", ["set/truth.csv", "set.csv", "set/metadata.csv"])
def test_a_table_that_is_passed_over_is_mentioned(table):
    put_images("set")
    write(table, "file_name,text", lambda i, y: f"im_{i}.png,a caption")
    found = convert("set")
    assert found.y is None and table in found.console


@pytest.mark.parametrize("form", ["first", "last", "headless", "packed", "indexed"])
def test_pixel_columns(form):
    x = noise(4, 64)
    x[:, [0, -1]] = 0
    names = ",".join(f"pixel{i}" for i in range(64))
    cells = [",".join(map(str, row)) for row in x]
    header, line = {
        "first": (f"My digits\n\nLabel,{names}", lambda i, y: f"{y},{cells[i]}"),
        "last": (
            f"{names},class".replace(",", ";"),
            lambda i, y: f"{cells[i]},{y}".replace(",", ";"),
        ),
        "headless": ("", lambda i, y: f"{cells[i]},{y}"),
        "packed": ("emotion,pixels,Usage", lambda i, y: f"{y},{cells[i].replace(',', ' ')},Test"),
        "indexed": (f",label,{names}", lambda i, y: f"{i},{y},{cells[i]}"),
    }[form]
    write("pixels.csv", header, line)
    found = convert("pixels.csv")
    assert found.y == LABELS
    np.testing.assert_array_equal(found.x.reshape(4, 64), x)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "nc: 3\nnames: [zebra, 'cat', no]  # three\n"),
        ("data.yml", "path: x\nnames:\n  2: no\n  0: zebra\n  1: cat\n"),
        ("classes.txt", "names:\n- zebra\n- cat\n- no\n"),
        ("classes.txt", "{0: 'zebra',\n 1: \"cat\",\n 2: 'no',\n}"),
        ("classes.py", "# the order\nCLASSES = ('zebra', 'cat', 'no')\n"),
        ("classes.txt", "{'cat': 1, 'no': 2, 'zebra': 0}"),
    ],
)
def test_class_lists_in_yaml_and_python(name, text):
    for i, label in enumerate(LABELS):
        put_image(Path(f"set/{NAMES[label]}/{i}.png"), 10 * label)
    Path(name).write_text(text)
    assert assert_read("set", "--classes", name).summary["class_names"] == NAMES


def test_yaml_that_stands_for_too_much_is_refused():
    put_images("set")
    lines = [f"k{i + 1}: &k{i + 1} [{', '.join([f'*k{i}'] * 9)}]" for i in range(12)]
    Path("data.yaml").write_text("\n".join(["k0: &k0 [a]", *lines]))
    assert "data.yaml" in complaint("set", "--classes", "data.yaml")


def test_a_class_list_wins_over_numbers_in_folder_names():
    for i, label in enumerate(LABELS):
        put_image(Path(f"set/{['1', '10', '2'][label]}/{i}.png"), 10 * label)
    Path("classes.txt").write_text("1\n10\n2\n")
    assert_read("set", "--classes", "classes.txt")


@pytest.mark.parametrize("wrapping", ["digits", "a/b", "images", "test"])
def test_a_wrapper_is_no_class(wrapping):
    for i, label in enumerate(LABELS):
        put_image(Path(f"set/{wrapping}/{label}/{i}.png"), 10 * label)
    assert_read("set")


@pytest.mark.parametrize("name", ["images", "Train", "val2017"])
def test_a_folder_named_for_its_role_is_no_class(name):
    put_images(f"set/{name}")
    assert convert("set").y is None


def test_one_file_of_labels_serves_the_arrays_beside_it():
    np.save("fog.npy", np.stack([np.full((4, 4), 10 * label, np.uint8) for label in LABELS]))
    np.save("labels.npy", LABELS)
    assert_read("fog.npy")
    np.save("labels.npy", LABELS[1:])
    assert "labels.npy" in convert("fog.npy").console
