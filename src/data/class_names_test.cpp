#include "base/testing.h"
#include "data/dataset.h"

namespace nnfuzz {
namespace {

using NameList = std::vector<std::string>;

NameList names_in(std::string_view text) {
  const TemporaryFolder folder;
  write_file(folder / "classes.txt", text);
  return read_class_names(folder / "classes.txt");
}

TEST(ClassNames, EveryFormGivesTheSameList) {
  for (const char* text : {
           "cat\nsea lion\ndog",
           "# pets\n\n cat \r\n\"sea lion\"\r\n\r\ndog\r\n\r\n",
           "Name\ncat\nsea lion\ndog\n",
           "cat, sea lion, dog\n",
           "0 cat\n1 sea lion\n2 dog\n",
           "1: cat\n2: sea lion\n3: dog\n",
           "Pets\nid;name\n2;dog\n0;cat\n1;sea lion\n",
           "id,name,photos\n0,cat,70\n1,sea lion,12\n2,dog,9\n",
           "name,id\ncat,0\nsea lion,1\ndog,2\n",
           R"(["cat", "sea lion", "dog"])",
           R"({"id2label": {"2": "dog", "0": "cat", "1": "sea lion"}})",
           R"({"dog": 2, "cat": 0, "sea lion": 1})",
       }) {
    EXPECT_EQ(names_in(text), (NameList{"cat", "sea lion", "dog"})) << text;
  }
}

TEST(ClassNames, NumbersAndCommasWithinNamesStay) {
  EXPECT_EQ(names_in("30 km/h\n50 km/h\n"), (NameList{"30 km/h", "50 km/h"}));
  EXPECT_EQ(names_in("type 1\ntype 2\n"), (NameList{"type 1", "type 2"}));
  EXPECT_EQ(names_in("0\n1\n"), (NameList{"0", "1"}));
  EXPECT_EQ(names_in("n01 tench, Tinca\nn02 cod\n"), (NameList{"n01 tench, Tinca", "n02 cod"}));
  EXPECT_EQ(names_in(R"({"0": ["n01", "tench"]})"), NameList{"n01 tench"});
}

TEST(ClassNames, SaysWhatIsWrong) {
  EXPECT_TRUE(refuses([] { names_in("\n\n"); }, "is empty"));
  EXPECT_TRUE(refuses([] { names_in("0,a\n1,b\n3,c\n"); }, "class 2 is missing"));
  EXPECT_TRUE(refuses([] { names_in("0,a\n1,b\n1,c\n"); }, "class 1 is repeated"));
  EXPECT_TRUE(refuses([] { names_in("{\"0\": "); }, "not valid JSON"));
  EXPECT_TRUE(refuses([] { names_in("[null]"); }, "holds no list of names"));
}

}  // namespace
}  // namespace nnfuzz
