// Pascal VOC's layout: an XML file for each image; see box_set.h.
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/boxes/xml.h"

namespace nnfuzz {

BoxedImage parse_voc_labels(const std::string& text, const std::string& name, BoxSet& set) {
  const pugi::xml_document document = parse_xml(text, name);
  const pugi::xml_node root = document.child("annotation");
  if (root.empty())
    throw InputError("{}: is no Pascal VOC annotation (it has no <annotation>); correct it", name);

  BoxedImage image = sized_image(decimal_in(root.child("size").child_value("width")).value_or(0),
                                 decimal_in(root.child("size").child_value("height")).value_or(0));
  for (const pugi::xml_node object : root.children("object")) {
    const std::string label(trim(object.child_value("name")));
    const auto side = [&](const char* tag) {
      const auto value = decimal_in(object.child("bndbox").child_value(tag));
      if (value && !label.empty()) return *value;
      throw InputError("{}: the object on line {} has no {} <{}>; correct it", name,
                       line_of(object, text), label.empty() ? "text in" : "number in",
                       label.empty() ? "name" : tag);
    };
    const Box box{side("xmin"), side("ymin"), side("xmax"), side("ymax")};
    const std::string difficult = lower_case(trim(object.child_value("difficult")));
    add_object(image, {box, set.label_of(label), 1, difficult.find_first_of("1ty") == 0}, name);
  }
  return image;
}

void add_voc_labels(BoxSet& set, const DataRequest& request) {
  add_companion_labels(set, "xml", parse_voc_labels, request);
}

}  // namespace nnfuzz
