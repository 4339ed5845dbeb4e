#include <nlohmann/json.hpp>

#include "base/testing.h"
#include "record/details.h"
#include "record/prediction_layout.h"
#include "record/search_state.h"
#include "record/settings.h"

namespace nnfuzz {
namespace {

TEST(Preprocess, ReadsEachForm) {
  EXPECT_FLOAT_EQ(parse_preprocess("unit").apply(51, 0), 0.2F);
  EXPECT_FLOAT_EQ(parse_preprocess("raw").apply(51, 0), 51);
  EXPECT_FLOAT_EQ(parse_preprocess("signed").apply(0, 0), -1);
  EXPECT_FLOAT_EQ(parse_preprocess("imagenet").apply(255, 2), (1 - 0.406F) / 0.225F);
  EXPECT_FLOAT_EQ(parse_preprocess("caffe").apply(200, 0), 200 - 103.939F);
  const Preprocess custom = parse_preprocess("mean=0.5:std=0.25,0.5,1:bgr");
  EXPECT_FLOAT_EQ(custom.apply(255, 1), 1);
  EXPECT_TRUE(custom.bgr);
  for (const char* bad : {"", "units", "mean=1,2", "std=0", "mean=nan", "bgr:unit"}) {
    EXPECT_TRUE(refuses([&] { parse_preprocess(bad); }, "--preprocess")) << bad;
  }
}

TEST(Settings, DifferByContentAndNotByPlace) {
  RunSettings here;
  here.model.file = {"a.onnx", "/one/a.onnx", "../a.onnx", "abc"};
  RunSettings there = Json(here).get<RunSettings>();
  there.model.file.absolute = "/two/a.onnx";
  EXPECT_EQ(first_difference(here, there), "");
  there.mutation.constraint.beta = 0.1;
  EXPECT_EQ(first_difference(here, there), "mutation");
  there.model.file.hash = "abd";
  EXPECT_EQ(first_difference(here, there), "model");
}

TEST(PredictionLayout, GoesByNameAndNotByPlace) {
  const Predictions predictions{{Prediction{7, 0.5F, 2}}};
  const std::string bytes = PredictionLayout("gap,novelty,label").encode(predictions);
  EXPECT_EQ(bytes, std::string("\0\0\0\x40\0\0\0\0\7\0\0\0", 12));
  Predictions read;
  ASSERT_TRUE(PredictionLayout("gap,novelty,label").decode(bytes, read));
  EXPECT_EQ(std::tuple(read.main().label, read.main().confidence, read.main().gap),
            std::tuple(7, 0, 2));
}

TEST(Details, KeepEachPartAndTakeNoBytesWithoutAny) {
  Seed seed{.truth = {{.label = 3}}};
  EXPECT_EQ(encode_details(seed), "");
  seed.truth.annotation = {.tags = {{.label = 2}},
                           .boxes = {{{1, 2, 3, 4}, 5}},
                           .mask = {0, 0, 7, 255},
                           .pixel_area = 4};
  seed.outputs.resize(2);
  Seed read;
  ASSERT_TRUE(decode_details(encode_details(seed), 4, read));
  const Annotation& truth = read.truth.annotation;
  EXPECT_EQ(std::tuple(truth.tags.at(0).label, truth.boxes.at(0).box, truth.mask, truth.pixel_area,
                       read.outputs.size()),
            std::tuple(2, Box{1, 2, 3, 4}, seed.truth.annotation.mask, 4, 2));
  Seed other;
  EXPECT_FALSE(decode_details(encode_details(seed), 9, other));
}

TEST(SearchState, LeavesAnAbsentColumnAtItsDefaults) {
  struct Row {
    uint32_t tries = 0;
    float added_later = 1.5F;
  };
  SearchState saved;
  saved.column("tries", std::vector<Row>{{3}, {9}}, &Row::tries);
  SearchState state(saved.encode());
  std::vector<Row> rows(2);
  state.column("tries", rows, &Row::tries);
  state.column("new", rows, &Row::added_later);
  ASSERT_TRUE(state.fits());
  EXPECT_EQ(std::pair(rows[1].tries, rows[1].added_later), std::pair(9U, 1.5F));
  rows.resize(3);
  state.column("tries", rows, &Row::tries);
  EXPECT_FALSE(state.fits());
}

}  // namespace
}  // namespace nnfuzz
