#include "flags/values.h"

#include "base/testing.h"

namespace nnfuzz {
namespace {

TEST(Values, ReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_duration("--time", "90"), 90);
  EXPECT_EQ(parse_duration("--time", "1h30m"), 5400);
  EXPECT_EQ(parse_duration("--time", "1.5 min"), 90);
  EXPECT_EQ(parse_size("--size", "224x192"), std::pair(224, 192));
  EXPECT_EQ(parse_percent("--max", "5%"), 0.05);
  EXPECT_EQ(parse_shard("--shard", "2/4"), std::pair(2, 4));
  EXPECT_EQ(parse_range("--scale", "0.25", 1), std::pair(0.75, 1.25));
  EXPECT_EQ(parse_range("--rotation", "-5:10", 0), std::pair(-5.0, 10.0));
}

TEST(Values, NameTheFlagWhenTheyCannotBeRead) {
  for (const char* text : {"", "0", "-5s", "10 years", "inf", "s"}) {
    EXPECT_TRUE(refuses([&] { parse_duration("--time", text); }, "--time")) << text;
  }
  EXPECT_TRUE(refuses([] { parse_shard("--shard", "0/4"); }, "count from 1"));
  EXPECT_TRUE(refuses([] { parse_percent("--max", "101"); }, "--max"));
  EXPECT_TRUE(refuses([] { parse_range("--shear", "2:1", 0); }, "--shear"));
}

}  // namespace
}  // namespace nnfuzz
