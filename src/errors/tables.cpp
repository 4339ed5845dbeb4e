#include "errors/tables.h"

#include <nlohmann/json.hpp>

#include "data/image_list.h"
#include "data/table.h"

namespace nnfuzz {
namespace {

std::string image_cells(const ReviewedImage& image) {
  return fmt::format("{},{}", image.row, csv_cell(image_name(image.file, image.row)));
}

std::string class_cell(const Census& census, int32_t label) {
  return label == kNoThing ? "" : csv_cell(census.class_name(label));
}

std::string box_cells(const ReviewedImage& image, const Box& place) {
  const Box box = image.in_photo(place);
  return box.area() > 0 ? fmt::format("{:.1f},{:.1f},{:.1f},{:.1f}", box.x1, box.y1, box.x2, box.y2)
                        : ",,,";
}

}  // namespace

std::string mistakes_csv(const Census& census) {
  std::string text = "row,image,label,predicted,type,score,x1,y1,x2,y2\n";
  for (const ReviewedImage& image : census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (!is_counted_mistake(one)) continue;
      text += fmt::format("{},{},{},{},{:.4g},{}\n", image_cells(image),
                          class_cell(census, one.label), class_cell(census, one.predicted),
                          words_for(*one.error).key, one.score, box_cells(image, one.box));
    }
  }
  return text;
}

std::string suspects_csv(const Analysis& analysis, const Json& marks) {
  std::string text = "row,image,label,suggested,score,confident,confirmed,x1,y1,x2,y2\n";
  for (const Suspect& suspect : analysis.suspects) {
    const Doubt& doubt = *suspect.doubt;
    const std::string mark = marks.value(suspect.id(), "");
    text += fmt::format("{},{},{},{:.4g},{},{},{}\n", image_cells(*suspect.image),
                        class_cell(analysis.census, doubt.label),
                        class_cell(analysis.census, doubt.suggested), doubt.belief,
                        suspect.confident ? "yes" : "no",
                        mark.empty()      ? ""
                        : mark == "valid" ? "yes"
                                          : "no",
                        box_cells(*suspect.image, doubt.box));
  }
  return text;
}

std::string correction_line(const Census& census, const Suspect& suspect) {
  const Doubt& doubt = *suspect.doubt;
  return fmt::format("{},{},{},{}", image_cells(*suspect.image),
                     class_cell(census, doubt.suggested), class_cell(census, doubt.label),
                     box_cells(*suspect.image, doubt.box));
}

}  // namespace nnfuzz
