#include "runtime/feeder.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "image/exif.h"
#include "image/reframing.h"
#include "runtime/float_planes.h"
#include "runtime/predictions/predictions.h"

namespace nnfuzz {

namespace {

int quantized(float value, const ImageInput& input) {
  const float least = input.type == ElementType::kInt8 ? -128 : 0;
  const float level =
      std::nearbyint(value / input.scale.scale) + static_cast<float>(input.scale.zero_point);
  return static_cast<int>(std::clamp(level, least, least + 255));
}

}  // namespace

Feeder::Feeder(const ImageInput& input, const Preprocess& preprocess)
    : input_(input), preprocess_(preprocess), fitted_(input.shape.size()) {
  input_.planar = input.planar != preprocess.scrambled;
  // Pixels from 0 to 255 would all saturate a narrow quantized input, so they are meant as its
  // bytes.
  if (input.scale.scale < 1.0F / 16 && input.scale.scale > 0 && preprocess.apply(0, 0) == 0 &&
      preprocess.apply(255, 0) == 255)
    input_.scale = {1, input.type == ElementType::kInt8 ? -128 : 0};
  std::vector<float> values;
  for (int channel = 0; channel < input.shape.channels; ++channel) {
    for (int pixel = 0; pixel < 256; ++pixel) {
      values.push_back(preprocess.apply(static_cast<float>(pixel), channel));
      table_.push_back(static_cast<char>(input.scale.scale > 0 ? quantized(values.back(), input_)
                                         : preprocess.inverted ? 255 - pixel
                                                               : pixel));
    }
  }
  if (is_floating(input.type)) table_ = Tensor::of_floats({}, values, input.type).bytes;
}

template <typename Value>
void Feeder::look_up(const uint8_t* pixels, uint8_t* values) const {
  constexpr size_t kSize = sizeof(Value);
  const size_t channels = input_.shape.channels;
  const size_t area = input_.shape.size() / channels;
  for (size_t channel = 0; channel < channels; ++channel) {
    const char* table = table_.data() + channel * 256 * kSize;
    const uint8_t* from = pixels + (preprocess_.bgr ? channels - 1 - channel : channel);
    uint8_t* to = values + (input_.planar ? channel * area : channel) * kSize;
    const size_t step = (input_.planar ? 1 : channels) * kSize;
#pragma GCC unroll 8
    for (size_t i = 0; i < area; ++i) {
      std::memcpy(to + i * step, table + from[i * channels] * kSize, kSize);
    }
  }
}

ConstPixels Feeder::framed(ImageSpan image) {
  const View view{input_.shape, preprocess_.framing};
  if (image.photos != nullptr && image.photos->framed) {
    const std::vector<FramedPhoto>& all = *image.photos->framed;
    if (const auto own = std::ranges::find(all, view, &FramedPhoto::view); own != all.end())
      return own->pixels;
  }
  const Reframing reframing(image.shape, image.photos, view);
  if (reframing.is_plain() && image.shape == view.shape) return image[0];
  reframing.apply(image[0], fitted_);
  return fitted_;
}

void Feeder::write(ImageSpan given, uint8_t* values) {
  if (input_.by_row) {
    const RowQuery query = query_for(given.photos, {input_.shape, preprocess_.framing});
    std::memcpy(values, &query, sizeof(query));
    return;
  }
  ConstPixels image = framed(given);
  if (preprocess_.zoom != 1) image = fitted_ = zoomed(input_.shape, image, preprocess_.zoom);
  if (preprocess_.orientation != 1)
    image = fitted_ =
        upright({input_.shape, {image.begin(), image.end()}}, preprocess_.orientation).pixels;
  if (input_.type == ElementType::kFloat32 && (input_.planar || input_.shape.channels == 1) &&
      write_float_planes(input_.shape, image, preprocess_, reinterpret_cast<float*>(values)))
    return;
  switch (element_size(input_.type)) {
    case 1:
      return look_up<uint8_t>(image.data(), values);
    case 2:
      return look_up<uint16_t>(image.data(), values);
    case 4:
      return look_up<uint32_t>(image.data(), values);
    default:
      return look_up<uint64_t>(image.data(), values);
  }
}

NamedTensor Feeder::tensor(ImageSpan images, size_t batch) {
  Tensor tensor{input_.type, input_.dims(batch), std::string(batch * bytes_per_image(), '\0')};
  auto* values = reinterpret_cast<uint8_t*>(tensor.bytes.data());
  for (size_t i = 0; i < batch; ++i) {
    write(images.slice(i % images.count, 1), values + i * bytes_per_image());
  }
  return {input_.name, std::move(tensor)};
}

}  // namespace nnfuzz
