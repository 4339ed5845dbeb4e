"""Class folders and CSV files, as people keep them."""

import pytest
from conversion import complaint, convert, noise, put_image
from PIL import Image


def test_numeric_folders_are_class_numbers(tmp_path):
    for name in ("10", "2", "07"):
        put_image(tmp_path / name / "a.png", int(name))
    read = convert(tmp_path)
    assert read.y == read.x[:, 0, 0, 0].tolist() == [7, 10, 2]


def test_sorted_order_is_shown_and_strays_are_passed_over(tmp_path):
    for name in (
        "dog/a.png",
        "cat/no_extension",
        "cat/more/b.JPG",
        "cat/._b.png",
        ".git/a.png",
        "__MACOSX/a.png",
        "cover.png",
    ):
        put_image(tmp_path / name)
    for name in ("cat/Thumbs.db", "cat/notes.txt", "README.md"):
        (tmp_path / name).write_text("stray")
    (tmp_path / "empty").mkdir()
    (tmp_path / "dog/loop").symlink_to(tmp_path)
    read = convert(tmp_path)
    assert read.files == ["cat/more/b.JPG", "cat/no_extension", "dog/a.png"]
    assert read.y == [0, 0, 1]
    assert "cat=0, dog=1" in read.console
    assert read.summary["skipped_images"] == 0


def test_a_subset_of_the_classes_by_either_part_of_a_name(tmp_path):
    classes = tmp_path / "classes.txt"
    classes.write_text("n01 tench\nn02 goldfish\nn03 great_white_shark\nn04 hen\n")
    for name in ("Great White Shark", "n01", "n04_hen"):
        put_image(tmp_path / "data" / name / "a.png")
    assert convert(tmp_path / "data", "--classes", classes).y == [2, 0, 3]
    put_image(tmp_path / "data/cod/a.png")
    assert '"cod" is not among' in complaint(tmp_path / "data", "--classes", classes)


def test_accents_match_however_they_are_composed(tmp_path):
    (tmp_path / "classes.txt").write_text("tea\nCAF\u00c9\n", "utf-8")
    put_image(tmp_path / "cafe\u0301/a.png")
    assert convert(tmp_path, "--classes", tmp_path / "classes.txt").y == [1]


def test_unreadable_images_are_named_and_counted(tmp_path):
    put_image(tmp_path / "0/good.png")
    (tmp_path / "0/bad.jpg").write_text("<html>")
    (tmp_path / "0/gone.png").symlink_to("nowhere")
    read = convert(tmp_path, "--quiet")
    assert (read.summary["images"], read.summary["skipped_images"]) == (1, 2)
    assert "bad.jpg" in read.console
    assert "gone.png" in read.console
    (tmp_path / "0/good.png").unlink()
    assert "none of its 2 images" in complaint(tmp_path)


def test_a_flat_folder_is_unlabelled_and_in_colour_if_any_image_is(tmp_path):
    assert "holds no PNG" in complaint(tmp_path)
    put_image(tmp_path / "a.png")
    Image.fromarray(noise(9, 9, 3)).save(tmp_path / "b.png")
    read = convert(tmp_path)
    assert (read.x.shape, read.y) == ((2, 4, 4, 3), None)


def test_train_and_test_are_not_taken_for_classes(tmp_path):
    put_image(tmp_path / "train/cat/a.png")
    put_image(tmp_path / "test/cat/a.png")
    assert f"such as {tmp_path}/test" in complaint(tmp_path)


@pytest.fixture
def table(tmp_path):
    for value, name in enumerate("abc"):
        put_image(tmp_path / f"images/{name}.png", value)

    def save(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return tmp_path / "labels.csv"

    return save


CLEAN = "file,label\nimages/a.png,2\nimages/b.png,0\nimages/c.png,1\n"
BARE = CLEAN.removeprefix("file,label\n")
TABLES = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", "  ", " , ")},
    "windows": "\ufeffsep=;\r\n" + CLEAN.replace("\n", "\r\n").replace("/", "\\").replace(",", ";"),
    "no header": BARE,
    "other header": "Picture,Animal\n" + BARE,
    "title and empty rows": "My images, 2nd try,,\n,,\n"
    + CLEAN.upper()[:11]
    + BARE.replace("\n", "\n\n"),
    "pandas": ",path,Class ID\n0,images/a.png,2.0\n1,images/b.png,0.0\n2,images/c.png,1.0\n",
    "index without header": "1,images/a.png,2\n2,images/b.png,0\n3,images/c.png,1\n",
    "savetxt": "images/a.png 2.00e+00\nimages/b.png 0.00e+00\nimages/c.png 1.00e+00\n",
    "label first": "2,images/a.png\n0,images/b.png\n1,images/c.png",
    "more columns": 'n,label,file\n"x,\n""y""",2,images/a.png\n,0,"images/b.png"\nz,1,images/c.png',
    "names": "images/a.png,sea lion\nimages/b.png,cat\nimages/c.png,dog\n",
    "bare file names": CLEAN.replace("images/", ""),
    "two files joined": CLEAN.replace("images/c", "file,label\nimages/c"),
}


@pytest.mark.parametrize("case", TABLES)
def test_csv_gives_the_clean_files_result(table, case):
    read = convert(table(TABLES[case]))
    assert (read.x[:, 0, 0, 0].tolist(), read.y) == ([0, 1, 2], [2, 0, 1])


def test_utf_16_and_a_folder_with_its_labels_file(table):
    assert convert(table(CLEAN, "utf-16").parent).y == [2, 0, 1]


def test_a_list_of_files_is_unlabelled(table):
    read = convert(table(",file\n0,images/a.png\n1,images/b.png\n"))
    assert (len(read.x), read.y) == (2, None)


def test_a_missing_file_is_skipped(table):
    read = convert(table("images/gone.png,5\n" + BARE))
    assert (read.y, read.summary["skipped_images"]) == ([2, 0, 1], 1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("images/a.png,1,2\nimages/b.png,0,1\n", "columns 2, 3"),
        ("file,label,Label\nimages/a.png,1,2\n", "two columns"),
        (CLEAN.replace(",0", ","), "line 3 has no label"),
        (CLEAN.replace(",0", ",N/A"), "line 3 has no label"),
        (CLEAN.replace(",0", ",0.5"), "line 3 has the label 0.5"),
        (CLEAN.replace(",0", ",-1"), "negative"),
        (CLEAN.replace(",0", ",cat"), 'line 3: has the label "cat" among class numbers'),
        ("images/a.png,cat\nimages/b.png,Cat.\n", "one class or two"),
        (CLEAN.replace("images/", "elsewhere/other-"), "no image file that exists"),
    ],
    ids=range(9),
)
def test_an_unclear_csv_says_why(table, text, words):
    assert words in complaint(table(text))
