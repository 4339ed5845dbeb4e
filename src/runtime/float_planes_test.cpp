#include "runtime/float_planes.h"

#include <gtest/gtest.h>

namespace nnfuzz {
namespace {

TEST(FloatPlanes, HoldExactlyThePreprocessedValueOfEveryLevel) {
  for (const char* spec : {"raw", "unit", "signed:invert", "caffe", "imagenet", "imagenet:bgr"}) {
    for (const int channels : {1, 3}) {
      // No whole number of vectors.
      const Shape shape{7, 37, channels};
      const size_t area = shape.size() / channels;
      const Preprocess preprocess = parse_preprocess(spec);
      std::vector<uint8_t> pixels(shape.size());
      for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = i / channels + 40 * (i % channels);
      std::vector<float> expected;
      for (int channel = 0; channel < channels; ++channel) {
        const int from = preprocess.bgr ? channels - 1 - channel : channel;
        for (size_t i = 0; i < area; ++i)
          expected.push_back(preprocess.apply(pixels[i * channels + from], channel));
      }
      std::vector<float> values(shape.size());
      ASSERT_TRUE(write_float_planes(shape, pixels, preprocess, values.data()));
      EXPECT_EQ(values, expected) << spec << " " << channels;
    }
  }
}

}  // namespace
}  // namespace nnfuzz
