// What the numbers or colours in a set's masks stand for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nnfuzz {

struct Legend {
  struct Entry {
    std::string name;
    int32_t number = 0;  // in a mask
    int32_t place = 0;   // its class where names do not help, or kNoClass
    std::optional<int32_t> colour;
  };

  std::vector<Entry> entries;
  std::string from;       // for messages
  bool ordered = true;    // otherwise the places are those of sorted names
  bool standard = false;  // the places are those that every model of this dataset has

  void add(std::string name, std::optional<int32_t> colour = {});
};

// From the file that CVAT, Roboflow or labelme leaves beside a mask or above it; else it is empty.
Legend legend_near(const std::filesystem::path& mask);

// The 19 classes that are scored, by their ids or by the numbers that models are trained on.
Legend cityscapes_legend(bool train_ids);

// The number that Pascal VOC and labelme draw in this colour, if there is one.
std::optional<int32_t> voc_number(int32_t colour);

}  // namespace nnfuzz
