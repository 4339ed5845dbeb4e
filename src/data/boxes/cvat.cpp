// CVAT's own XML, for images; see box_set.h.
#include <absl/strings/str_split.h>
#include <algorithm>
#include "base/interrupt.h"
#include "base/text.h"
#include "data/boxes/box_set.h"
#include "data/boxes/xml.h"

namespace nnfuzz {
namespace {

class CvatShape {
 public:
  CvatShape(pugi::xml_node node, const std::string& text, const std::string& file)
      : node_(node), text_(text), file_(file) {}

  std::string_view label() const {
    const std::string_view name = trim(node_.attribute("label").value());
    if (name.empty()) refuse("label");
    return name;
  }

  // Empty for points, lines, skeletons and cuboids.
  std::optional<Region> region() const {
    const std::string_view kind = node_.name();
    if (kind == "polygon") return Region{.outline = corners()};
    if (kind == "mask") return Region{.bitmap = bitmap()};
    if (kind != "box" && kind != "ellipse") return std::nullopt;
    const Box box = kind == "box" ? Box{at("xtl"), at("ytl"), at("xbr"), at("ybr")}
                                  : Box::around(at("cx"), at("cy"), 2 * at("rx"), 2 * at("ry"));
    return Region{.outline = rotated(kind == "box" ? outline_of(box) : ellipse_in(box),
                                     {(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2},
                                     node_.attribute("rotation").empty() ? 0 : at("rotation"))};
  }

 private:
  [[noreturn]] void refuse(const char* key) const {
    throw InputError("{}: the <{}> on line {} has no valid {}; correct it", file_, node_.name(),
                     line_of(node_, text_), key);
  }

  float number(std::string_view word, const char* key) const {
    const std::optional<float> value = decimal_in(word);
    if (!value) refuse(key);
    return std::clamp(*value, -1e9F, 1e9F);
  }

  float at(const char* key) const { return number(node_.attribute(key).value(), key); }

  Polygon corners() const {
    Polygon outline;
    for (const std::string_view point :
         absl::StrSplit(std::string_view(node_.attribute("points").value()), ';')) {
      const size_t comma = point.find(',');
      if (comma == point.npos || comma != point.rfind(',')) refuse("points");
      outline.push_back(
          {number(point.substr(0, comma), "points"), number(point.substr(comma + 1), "points")});
    }
    return outline;
  }

  PixelRuns bitmap() const {
    PixelRuns bitmap = sized_runs(at("left"), at("top"), at("width"), at("height"), file_);
    for (const std::string& word : split(node_.attribute("rle").value(), ',')) {
      const auto run = to_number<uint32_t>(trim(word));
      if (!run) refuse("rle");
      bitmap.runs.push_back(*run);
    }
    return bitmap;
  }

  pugi::xml_node node_;
  const std::string& text_;
  const std::string& file_;
};

}  // namespace

BoxSet read_cvat(const std::string& text, const DataRequest& request) {
  const std::string file = request.name();
  const pugi::xml_document document = parse_xml(text, file);
  const pugi::xml_node root = document.child("annotations");
  if (!root.child("track").empty())
    throw InputError(R"({}: has the tracks of a video; export it as "CVAT for images")", file);
  if (root.empty())
    throw InputError("{}: is not CVAT's XML; for Pascal VOC, name the folder of the whole set",
                     file);

  const Parts wanted = request.options.parts;
  BoxSet set;
  for (const pugi::xpath_node& label : root.select_nodes("meta/*/labels/label[not(parent)]"))
    set.label_of(label.node().child_value("name"));
  set.numbered = !set.names.empty();
  size_t points = 0;
  for (const pugi::xml_node node : root.children("image")) {
    throw_if_interrupted();
    set.files.emplace_back(node.attribute("name").value());
    BoxedImage& image = set.images.emplace_back(
        sized_image(decimal_in(node.attribute("width").value()).value_or(0),
                    decimal_in(node.attribute("height").value()).value_or(0)));
    std::vector<pugi::xml_node> shapes(node.begin(), node.end());
    std::erase_if(shapes, [](pugi::xml_node one) { return one.type() != pugi::node_element; });
    std::ranges::stable_sort(shapes, {},
                             [](pugi::xml_node one) { return one.attribute("z_order").as_int(); });
    for (const pugi::xml_node one : shapes) {
      const CvatShape shape(one, text, file);
      if (const std::optional<Region> region = shape.region()) {
        add_drawing(image, set.label_of(shape.label()), {*region}, wanted, file);
      } else if (std::string_view(one.name()) != "tag") {
        ++points;
      } else if (!wanted.located()) {
        add_object(image, {.label = set.label_of(shape.label())}, file);
      }
    }
  }
  tell_of_points(points, request);
  find_listed_files(set, request);
  return set;
}

}  // namespace nnfuzz
