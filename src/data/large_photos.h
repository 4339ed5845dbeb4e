// Small copies of a sample of DATA's large photos, made while those are decoded for another
// purpose. A reader whose view only limits a photo's size takes them in place of the files.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "image/resize.h"

namespace nnfuzz {

// One with a longer side than `limit` gets half of that, so that few photos need resizing.
Shape within(Shape shape, int limit);

// Any thread may call its methods.
class LargePhotos {
 public:
  // A photo that has been decoded, and framed in some ways.
  struct Copies {
    Shape shape;
    int orientation = 1;
    std::optional<bool> alpha;  // as Framing has it; empty where that makes no difference
    std::vector<std::pair<View, std::string>> packed;  // the whole photo first

    // A view that it lacks is made from the whole photo's copy.
    std::vector<uint8_t> seen_in(const View& view) const;
  };

  // Of `count` rows, as spread_rows chooses them. A photo is large if a side is over `side`.
  LargePhotos(std::filesystem::path data, size_t count, int side)
      : data_(std::move(data)), count_(count), side_(side) {}

  const std::filesystem::path& data() const { return data_; }
  size_t count() const { return count_; }
  int side() const { return side_; }

  // Keeps it if it is large. `framed` are the views of it that are at hand, the reader's own first.
  void offer(uint32_t row, std::string_view file, Shape shape, ConstPixels pixels, int orientation,
             std::span<const std::pair<View, ConstPixels>> framed);
  std::shared_ptr<const Copies> find(uint32_t row, bool alpha) const;
  // Frees them, and keeps no more.
  void close();

 private:
  std::filesystem::path data_;
  size_t count_;
  int side_;
  mutable std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<const Copies>> kept_;
  bool closed_ = false;
};

}  // namespace nnfuzz
