#include "base/testing.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

std::string text_read_from(std::string_view bytes) {
  const TemporaryFolder folder;
  write_file(folder / "a.txt", bytes);
  return read_text(folder / "a.txt");
}

TEST(ReadText, GivesTheSameTextForEveryMarkedEncodingAndLineEnd) {
  const std::string marked =
      "\xef\xbb\xbf"
      "café\r\n猫\r🐈\n";
  for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}) {
    EXPECT_EQ(text_read_from(*recode(marked, "UTF-8", encoding)), "café\n猫\n🐈\n") << encoding;
  }
}

TEST(ReadText, ReadsMoreThanOneBlock) {
  const std::string text(10'000, 'x');
  EXPECT_EQ(text_read_from(text), text);
}

TEST(ReadText, RefusesOtherEncodingsRatherThanGuess) {
  EXPECT_TRUE(refuses([] { text_read_from("caf\xe9\n"); }, "save it as UTF-8"));
  EXPECT_TRUE(refuses([] { text_read_from({"a\0b\0", 4}); }, "save it as UTF-8"));
}

}  // namespace
}  // namespace nnfuzz
