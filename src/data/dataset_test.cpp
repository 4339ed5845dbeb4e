#include "data/dataset.h"

#include "base/testing.h"
#include "data/writer.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

using Ints = std::vector<int32_t>;

// Image i is flat, with the value i.
ImageStream flat_images(size_t count, Shape shape = {4, 4, 1}) {
  return {shape, count, [](size_t i, Pixels image) { std::ranges::fill(image, i); }};
}

class Data : public testing::Test {
 protected:
  Dataset load(const fs::path& name, const DataOptions& options = {}, size_t limit = 0) {
    return load_data(folder / name, options, pool, console, limit);
  }
  Ints labels(const fs::path& name, const DataOptions& options = {}) {
    return load(name, options).samples.labels;
  }
  void put_image(const fs::path& name, uint8_t value = 0) {
    write_file(folder / name, encode_png({4, 4, 1}, std::vector<uint8_t>(16, value)));
  }
  void put_npz(const std::vector<int64_t>& y, Shape shape = {4, 4, 1}) {
    write_npz(folder / "a.npz", {{"x", flat_images(y.size(), shape)}, {"y", y}});
  }
  void export_two(const std::vector<std::string>& stems, bool force) {
    write_folder(folder / "out", flat_images(2), {{.label = true}}, {2, 10}, stems,
                 {{"note", std::vector<std::string>{"=1+1", "a,\"b\""}}}, force);
  }

  TemporaryFolder folder;
  WorkerPool pool{2};
  Console console{true};
};

TEST_F(Data, StreamsInBatchesOfAnySize) {
  put_npz({5, 4, 3, 2, 1});
  const auto reader = open_data(folder / "a.npz", {}, pool, console);
  std::vector<size_t> sizes;
  for (Samples batch; reader->next(2, batch);) {
    sizes.push_back(batch.images.count());
    EXPECT_EQ(batch.images[0][0], batch.rows[0]);
    EXPECT_EQ(batch.labels[0], 5 - batch.images[0][0]);
  }
  EXPECT_EQ(sizes, (std::vector<size_t>{2, 2, 1}));
}

TEST_F(Data, ALimitTakesRowsFromFirstToLast) {
  put_npz({0, 1, 2, 3, 4, 5, 6});
  const Samples samples = load("a.npz", {}, 3).samples;
  EXPECT_EQ(samples.labels, (Ints{0, 3, 6}));
  EXPECT_EQ(samples.images[2][0], 6);
  EXPECT_EQ(load("a.npz", {}, 1).samples.size(), 1);
}

TEST_F(Data, LabelsMustBeTheModelsClasses) {
  put_npz({1, 10});
  EXPECT_TRUE(refuses([&] { load("a.npz", {.classes = 10}); }, "--label-offset -1"));
  EXPECT_EQ(labels("a.npz", {.classes = 10, .label_offset = -1}), (Ints{0, 9}));
  EXPECT_TRUE(refuses([&] { load("a.npz", {.label_offset = -2}); }, "negative label"));
  put_npz({10, 99});
  EXPECT_TRUE(refuses([&] { load("a.npz", {.classes = 10}); }, "label 99"));
}

TEST_F(Data, ColourArraysOfAnotherSizeAreNotForAGreyModel) {
  put_npz({0}, {8, 8, 3});
  EXPECT_TRUE(refuses([&] { load("a.npz", {.shape = {4, 4, 1}}); }, "the model takes 4x4x1"));
  EXPECT_EQ(load("a.npz", {.shape = {8, 8, 1}}).samples.images.pixels.size(), 64);
  EXPECT_EQ(load("a.npz", {.shape = {4, 4, 3}}).info.shape, (Shape{4, 4, 3}));
}

TEST_F(Data, AnUnreadableImageLeavesAGap) {
  write_file(folder / "cat/a.png", "no image");
  put_image("cat/b.png", 1);
  write_file(folder / "dog/a.jpg", "");
  put_image("dog/b.png", 2);
  const Dataset data = load("");
  EXPECT_EQ(data.info.rows, 4);
  EXPECT_EQ(data.info.skipped, 2);
  EXPECT_EQ(data.samples.rows, (std::vector<uint32_t>{1, 3}));
  EXPECT_EQ(data.samples.names, (std::vector<std::string>{"cat/b.png", "dog/b.png"}));
  EXPECT_EQ(data.samples.images[1][0], 2);
}

TEST_F(Data, SortedOrderAllowsForAnOffsetAndForAnEmptyClass) {
  put_image("cat/a.png");
  put_image("eel/a.png");
  fs::create_directory(folder / "dog");
  EXPECT_EQ(labels("", {.classes = 2}), (Ints{0, 1}));
  EXPECT_EQ(labels("", {.classes = 3}), (Ints{0, 2}));
  EXPECT_EQ(load("", {.label_offset = 1}).info.class_names,
            (std::vector<std::string>{"0", "cat", "eel"}));
  EXPECT_TRUE(refuses([&] { load("", {.classes = 1}); }, "has 2 classes"));
}

TEST_F(Data, ANameMustMatchExactlyOneClass) {
  put_image("lion/a.png");
  EXPECT_EQ(labels("", {.class_names = {"sea lion", "n02 lion, king of beasts"}}), Ints{1});
  EXPECT_TRUE(refuses([&] { load("", {.class_names = {"sea lion"}}); }, "is not among"));
  EXPECT_TRUE(refuses([&] { load("", {.class_names = {"n1 lion", "n2 lion"}}); }, "classes 0, 1"));
}

TEST_F(Data, AnExportedFolderIsDataAgainAndKeepsTextAsText) {
  export_two({"../up", "b"}, false);
  EXPECT_EQ(labels("out"), (Ints{10, 2}));
  EXPECT_EQ(labels("out/index.csv"), (Ints{2, 10}));
  EXPECT_EQ(read_file(folder / "out/index.csv"),
            "file,label,note\n2/_.._up.png,2,'=1+1\n10/b.png,10,\"a,\"\"b\"\"\"\n");
}

TEST_F(Data, ForceRemovesOnlyAnEarlierExport) {
  export_two({"a", "b"}, false);
  put_image("out/2/mine.png");
  put_image("outside.png");
  write_file(folder / "out/index.csv", read_file(folder / "out/index.csv") + "../outside.png,1\n");
  EXPECT_TRUE(refuses([&] { export_two({"c", "d"}, false); }, "--force"));
  EXPECT_TRUE(refuses([&] { export_two({"mine", "d"}, true); }, "nnfuzz did not write it"));
  export_two({"c", "d"}, true);
  EXPECT_EQ(load("out").samples.names,
            (std::vector<std::string>{"10/d.png", "2/c.png", "2/mine.png"}));
  EXPECT_TRUE(fs::exists(folder / "outside.png"));
}

TEST_F(Data, ForceLeavesAUsersOwnIndex) {
  put_image("out/2/x.png");
  write_file(folder / "out/index.csv", "file,label\n2/x.png,2\n");
  EXPECT_TRUE(refuses([&] { export_two({"a", "b"}, true); }, "index.csv: is in the way"));
  EXPECT_TRUE(fs::exists(folder / "out/2/x.png"));
}

TEST_F(Data, AFailedWriteLeavesTheOldFile) {
  put_npz({3});
  const ImageStream failing{{4, 4, 1}, 2, [](size_t, Pixels) { throw InputError("no pixels"); }};
  EXPECT_TRUE(refuses([&] { write_npz(folder / "a.npz", {{"x", failing}}); }, "no pixels"));
  EXPECT_EQ(labels("a.npz"), Ints{3});
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace nnfuzz
