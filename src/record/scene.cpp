#include "record/scene.h"

#include <nlohmann/json.hpp>
#include "base/bytes.h"
#include "base/files.h"
#include "base/json.h"

namespace nnfuzz {
namespace {

// Each lists a row's numbers in their stored order.
void numbers_of(Box& box, const auto& visit) {
  for (float* side : {&box.x1, &box.y1, &box.x2, &box.y2}) visit(*side);
}

void numbers_of(Object& object, const auto& visit) {
  numbers_of(object.box, visit);
  visit(object.label);
  visit(object.score);
  visit(object.minor);
}

void numbers_of(Target& target, const auto& visit) {
  numbers_of(target.box, visit);
  numbers_of(target.seen, visit);
  visit(target.label);
  visit(target.clean);
  visit(target.size);
  visit(target.absent);
  visit(target.margin);
}

void numbers_of(Grade::Hit& hit, const auto& visit) {
  visit(hit.label);
  visit(hit.score);
  visit(hit.right);
  visit(hit.ignored);
}

void numbers_of(Grade::Count& count, const auto& visit) {
  visit(count.label);
  visit(count.size);
  visit(count.truths);
  visit(count.found);
  visit(count.answers);
}

// Pixels of one class in a row.
struct Stretch {
  uint8_t value = 0;
  uint16_t length = 0;
};

void numbers_of(Stretch& stretch, const auto& visit) {
  visit(stretch.value);
  visit(stretch.length);
}

template <typename Row>
Json packed(std::vector<Row> rows) {
  std::string bytes;
  for (Row& row : rows) numbers_of(row, [&](auto number) { put_number(bytes, number); });
  return Json::binary({bytes.begin(), bytes.end()});
}

template <typename Row>
std::vector<Row> unpacked(const Json& json, const char* key) {
  std::vector<Row> rows;
  for (std::string_view bytes = as_text(json.at(key).get_binary()); !bytes.empty();) {
    numbers_of(rows.emplace_back(), [&]<typename T>(T& number) {
      number = static_cast<T>(
          take_number<std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>>(bytes));
    });
  }
  return rows;
}

Json annotation_json(const Annotation& annotation) {
  std::vector<Stretch> mask;
  for (const uint8_t value : annotation.mask) {
    if (mask.empty() || mask.back().value != value || mask.back().length == UINT16_MAX)
      mask.push_back({value});
    ++mask.back().length;
  }
  return {{"objects", packed(annotation.objects)},
          {"mask", packed(mask)},
          {"frame", packed<Box>({annotation.frame})},
          {"pixel_area", annotation.pixel_area}};
}

Annotation annotation_in(const Json& json, size_t pixels) {
  Annotation annotation{.objects = unpacked<Object>(json, "objects"),
                        .frame = unpacked<Box>(json, "frame").at(0),
                        .pixel_area = json.at("pixel_area")};
  for (const auto [value, length] : unpacked<Stretch>(json, "mask")) {
    if (annotation.mask.size() <= pixels)
      annotation.mask.insert(annotation.mask.end(), length, value);
  }
  if (!annotation.mask.empty() && annotation.mask.size() != pixels)
    throw std::length_error("a mask");
  return annotation;
}

}  // namespace

std::string encode_scene(const Scene& scene) {
  Json json = Json::object();
  for (const Grade& grade : scene.grades)
    json["grades"].push_back({{"hits", packed(grade.hits)}, {"counts", packed(grade.counts)}});
  for (const Annotation& answer : scene.answers) json["answers"].push_back(annotation_json(answer));
  if (!scene.answers.empty()) {
    json.update({{"truth", annotation_json(scene.truth)},
                 {"targets", packed(scene.targets)},
                 {"box", packed<Box>({scene.box})},
                 {"absent", scene.absent}});
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

std::optional<Scene> decode_scene(std::string_view bytes, size_t pixels) try {
  const Json json = Json::from_cbor(bytes);
  Scene scene;
  for (const Json& grade : json.value("grades", Json::array()))
    scene.grades.push_back(
        {unpacked<Grade::Hit>(grade, "hits"), unpacked<Grade::Count>(grade, "counts")});
  if (!json.contains("answers")) return scene;
  for (const Json& answer : json["answers"]) scene.answers.push_back(annotation_in(answer, pixels));
  scene.truth = annotation_in(json.at("truth"), pixels);
  scene.targets = unpacked<Target>(json, "targets");
  scene.box = unpacked<Box>(json, "box").at(0);
  scene.absent = json.at("absent");
  return scene;
} catch (const Json::exception&) {
  return std::nullopt;
} catch (const std::logic_error&) {
  return std::nullopt;
}

}  // namespace nnfuzz
