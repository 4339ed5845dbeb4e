// Preprocessing: turns uint8 images into a model's input values, in its type and layout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "image/image.h"
#include "runtime/runtime.h"
#include "runtime/signature.h"

namespace nnfuzz {

// One Feeder serves one thread.
class Feeder {
 public:
  Feeder(const ImageInput& input, const Preprocess& preprocess);

  size_t bytes_per_image() const { return input_.shape.size() * element_size(input_.type); }
  // Of the first image. One that is not framed as the model wants is framed anew first.
  void write(ImageSpan given, uint8_t* values);
  // A whole input of `batch` images, going round `images` as often as it takes.
  NamedTensor tensor(ImageSpan images, size_t batch);

 private:
  ConstPixels framed(ImageSpan image);
  template <typename Value>
  void look_up(const uint8_t* pixels, uint8_t* values) const;

  ImageInput input_;
  Preprocess preprocess_;
  std::string table_;  // the input value for each channel and pixel value
  std::vector<uint8_t> fitted_;
};

}  // namespace nnfuzz
