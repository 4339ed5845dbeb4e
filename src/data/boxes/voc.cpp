// Pascal VOC's layout: an XML file for each image; see box_set.h.
#include <pugixml.hpp>
#include <utility>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/boxes/box_set.h"

namespace nnfuzz {

BoxedImage parse_voc_labels(const std::string& text, const std::string& name,
                            std::vector<std::string>& names) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_string(text.c_str());
  const pugi::xml_node root = document.child("annotation");
  if (!parsed || root.empty())
    throw InputError("{}: is no Pascal VOC annotation ({}); correct it", name,
                     parsed ? "it has no <annotation>" : parsed.description());

  const Box size{0, 0, decimal_in(root.child("size").child_value("width")).value_or(0),
                 decimal_in(root.child("size").child_value("height")).value_or(0)};
  BoxedImage image{.in_pixels = size.area() <= 0};
  for (const pugi::xml_node object : root.children("object")) {
    const std::string label(trim(object.child_value("name")));
    const auto side = [&](const char* tag) {
      const auto value = decimal_in(object.child("bndbox").child_value(tag));
      if (value && !label.empty()) return *value;
      throw InputError("{}: object {} has no <{}>; correct it", name, image.objects.size() + 1,
                       label.empty() ? "name" : tag);
    };
    const Box box{side("xmin"), side("ymin"), side("xmax"), side("ymax")};
    const auto place = static_cast<int32_t>(std::ranges::find(names, label) - names.begin());
    if (std::cmp_equal(place, names.size())) names.push_back(label);
    if (image.objects.size() == kMaxObjects)
      throw InputError("{}: has over {} boxes, which is the limit; split the image", name,
                       with_commas(kMaxObjects));
    image.objects.push_back({image.in_pixels ? box : box.scaled(1 / size.x2, 1 / size.y2), place, 1,
                             object.child("difficult").text().as_bool()});
  }
  return image;
}

void add_voc_labels(BoxSet& set, const DataRequest& request) {
  BoxSet labelled{.root = set.root, .numbered = false};
  for (const std::string& file : set.files) {
    throw_if_interrupted();
    const fs::path labels = companion_file(image_path(set.root, file),
                                           {"Annotations", "annotations", "labels", "xmls"}, "xml");
    if (labels.empty()) continue;
    labelled.files.push_back(file);
    labelled.images.push_back(parse_voc_labels(read_text(labels), labels.string(), labelled.names));
  }
  if (labelled.files.empty()) return;
  if (labelled.files.size() < set.files.size())
    request.console.note(fmt::format("{}: passed over {} with no XML file", request.name(),
                                     counted(set.files.size() - labelled.files.size(), "image")));
  set = std::move(labelled);
}

}  // namespace nnfuzz
