#include "record/details.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/compression.h"
#include "base/files.h"
#include "base/json.h"
#include "image/figure.h"
#include "image/value_map.h"

namespace nnfuzz {
namespace {

// Each lists a row's numbers in their stored order.
template <typename Number>
  requires std::is_arithmetic_v<Number>
void numbers_of(Number& number, const auto& visit) {
  visit(number);
}

void numbers_of(Lattice& lattice, const auto& visit) {
  for (float* one : {&lattice.left, &lattice.top, &lattice.across, &lattice.down}) visit(*one);
}

void numbers_of(CellRun& run, const auto& visit) {
  for (int16_t* one : {&run.y, &run.first, &run.end}) visit(*one);
}

void numbers_of(KeyPoint& point, const auto& visit) {
  for (float* one : {&point.at.x, &point.at.y, &point.seen}) visit(*one);
}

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

void numbers_of(MatchStats::Hit& hit, const auto& visit) {
  visit(hit.label);
  visit(hit.score);
  visit(hit.right);
  visit(hit.ignored);
}

void numbers_of(MatchStats::Count& count, const auto& visit) {
  visit(count.label);
  visit(count.size);
  visit(count.truths);
  visit(count.found);
  visit(count.predicted);
}

void numbers_of(Photo& photo, const auto& visit) {
  for (int* side : {&photo.shape.height, &photo.shape.width}) visit(*side);
  for (int64_t* place : {&photo.at.height, &photo.at.width, &photo.at.top, &photo.at.left})
    visit(*place);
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

Stretch first_stretch(ConstPixels mask) {
  constexpr size_t kStep = 16;
  const size_t most = std::min<size_t>(mask.size(), UINT16_MAX);
  size_t length = 1;
  while (length + kStep <= most && std::memcmp(&mask[length - 1], &mask[length], kStep) == 0)
    length += kStep;
  while (length < most && mask[length] == mask[0]) ++length;
  return {mask[0], static_cast<uint16_t>(length)};
}

// Stands for the figures of these boxes, which are stored as a list of their own.
template <typename Boxes>
struct FiguresOf {
  Boxes* boxes;
};

// Each lists a value's members by their stored names.
void members_of(auto& value, const auto& member) {
  using Type = std::remove_cvref_t<decltype(value)>;
  if constexpr (std::is_same_v<Type, Annotation>) {
    member("tags", value.tags);
    member("boxes", value.boxes);
    FiguresOf<std::remove_reference_t<decltype((value.boxes))>> figures{&value.boxes};
    member("figures", figures);
    member("mask", value.mask);
    member("values", value.values);
    member("frame", value.frame);
    member("pixel_area", value.pixel_area);
  } else if constexpr (std::is_same_v<Type, Figure>) {
    member("silhouette", value.silhouette);
    member("points", value.points);
    member("area", value.area);
    member("stretch", value.stretch);
  } else if constexpr (std::is_same_v<Type, Silhouette>) {
    member("lattice", value.lattice);
    member("runs", value.runs);
  } else if constexpr (std::is_same_v<Type, ValueMap>) {
    member("height", value.height);
    member("width", value.width);
    member("lattice", value.lattice);
    member("relative", value.relative);
    member("values", value.values);
  } else if constexpr (std::is_same_v<Type, MatchStats>) {
    member("hits", value.hits);
    member("counts", value.counts);
    member("figures", value.figures);
    member("direction", value.direction);
  } else if constexpr (std::is_same_v<Type, Seed>) {
    member("truth", value.truth.annotation);
    member("targets", value.truth.targets);
    member("photo", value.photo);
    member("outputs", value.outputs);
    member("matches", value.matches);
  } else if constexpr (std::is_same_v<Type, Mistake>) {
    member("outputs", value.outputs);
    member("box", value.box);
    member("absent", value.absent);
  } else {
    member("matches", value.matches);
  }
}

template <typename T>
constexpr bool kHasMembers = std::is_same_v<T, Annotation> || std::is_same_v<T, MatchStats>;

// Each gives null for a value that is the default.
struct Packer {
  static Json of(bool flag) { return flag ? Json(flag) : Json(); }
  static Json of(float scale) { return scale != 1 ? Json(scale) : Json(); }
  static Json of(int side) { return side; }
  static Json of(const Lattice& lattice) { return of(std::vector{lattice}); }
  template <typename T>
  static Json of(const std::optional<T>& value) {
    return value ? of(*value) : Json();
  }
  template <typename T>
  static Json of(const std::shared_ptr<T>& value) {
    return value ? of(*value) : Json();
  }
  template <typename Boxes>
  static Json of(const FiguresOf<Boxes>& figures) {
    Json list;
    if (std::ranges::none_of(*figures.boxes, [](auto& one) { return one.figure != nullptr; }))
      return list;
    for (const Object& one : *figures.boxes) list.push_back(of(one.figure));
    return list;
  }
  static Json of(const Box& box) { return box == Box{} ? Json() : of(std::vector{box}); }
  static Json of(const Photo& photo) { return photo.is_known() ? of(std::vector{photo}) : Json(); }
  static Json of(const std::vector<uint8_t>& mask) {
    std::vector<Stretch> stretches;
    for (std::span rest = mask; !rest.empty(); rest = rest.subspan(stretches.back().length))
      stretches.push_back(first_stretch(rest));
    return of(stretches);
  }
  template <typename T>
  static Json of(const std::vector<T>& items) {
    if constexpr (kHasMembers<T>) {
      Json list;
      for (const T& item : items) list.push_back(of(item));
      return list;
    } else {
      std::string bytes;
      for (T item : items) numbers_of(item, [&](auto number) { put_number(bytes, number); });
      return bytes.empty() ? Json() : Json::binary({bytes.begin(), bytes.end()});
    }
  }
  static Json of(const auto& value) {
    Json json;
    members_of(value, [&](const char* name, const auto& member) {
      if (Json part = of(member); !part.is_null()) json[name] = std::move(part);
    });
    return json;
  }
};

struct DetailReader {
  size_t pixels;

  void read(const Json& json, bool& flag) const { json.get_to(flag); }
  void read(const Json& json, float& scale) const { json.get_to(scale); }
  void read(const Json& json, int& side) const { json.get_to(side); }
  void read(const Json& json, Lattice& lattice) const {
    lattice = list<Lattice>(json).at(0);
    if (!(lattice.across > 0 && lattice.down > 0 && std::isfinite(lattice.box_of(1, 1).area())))
      throw std::length_error("a lattice");
  }
  void read(const Json& json, std::optional<Silhouette>& silhouette) const {
    read(json, silhouette.emplace());
  }
  void read(const Json& json, std::shared_ptr<const ValueMap>& shared) const {
    ValueMap map;
    read(json, map);
    if (std::min(map.height, map.width) < 1 || map.channels() == 0)
      throw std::length_error("a map");
    shared = std::make_shared<const ValueMap>(std::move(map));
  }
  void read(const Json& json, FiguresOf<std::vector<Object>>& figures) const {
    for (size_t i = 0; i < json.size(); ++i) {
      if (json.at(i).is_null()) continue;
      Figure figure{.area = 1};  // which the Packer leaves out
      read(json[i], figure);
      figures.boxes->at(i).figure = std::make_shared<const Figure>(std::move(figure));
    }
  }
  void read(const Json& json, Box& box) const { box = list<Box>(json).at(0); }
  void read(const Json& json, Photo& photo) const { photo = list<Photo>(json).at(0); }
  void read(const Json& json, std::vector<uint8_t>& mask) const {
    if (pixels == 0) return;
    mask.reserve(pixels);
    for (const auto [value, length] : list<Stretch>(json)) {
      if (mask.size() <= pixels) mask.insert(mask.end(), length, value);
    }
    if (!mask.empty() && mask.size() != pixels) throw std::length_error("a mask");
  }
  template <typename T>
  void read(const Json& json, std::vector<T>& items) const {
    items = list<T>(json);
  }
  void read(const Json& json, auto& value) const {
    members_of(value, [&](const char* name, auto& member) {
      if (json.contains(name)) read(json[name], member);
    });
  }

  template <typename T>
  std::vector<T> list(const Json& json) const {
    std::vector<T> items;
    if constexpr (kHasMembers<T>) {
      for (const Json& item : json) read(item, items.emplace_back());
    } else {
      for (std::string_view bytes = as_text(json.get_binary()); !bytes.empty();) {
        numbers_of(items.emplace_back(), [&]<typename N>(N& number) {
          number = static_cast<N>(
              take_number<std::conditional_t<std::is_same_v<N, bool>, uint8_t, N>>(bytes));
        });
      }
    }
    return items;
  }
};

}  // namespace

template <typename Row>
std::string encode_details(const Row& row) {
  std::string bytes;
  if (const Json json = Packer::of(row); !json.is_null()) Json::to_cbor(json, bytes);
  constexpr size_t kWorthCompressing = 200;
  if (bytes.size() < kWorthCompressing) return bytes;
  std::string shorter = compressed(bytes);
  return shorter.size() < bytes.size() ? shorter : bytes;
}

template <typename Row>
bool decode_details(std::string_view bytes, size_t pixels, Row& row) try {
  constexpr size_t kMostBytes = size_t{1} << 30;  // about the most that SQLite stores in a row
  std::optional<std::string> whole;
  if (is_compressed(bytes)) {
    whole = decompressed(bytes, kMostBytes);
    if (!whole) return false;
    bytes = *whole;
  }
  if (!bytes.empty()) DetailReader{pixels}.read(Json::from_cbor(bytes), row);
  return true;
} catch (const Json::exception&) {
  return false;
} catch (const std::logic_error&) {
  return false;
}

template std::string encode_details(const Seed&);
template std::string encode_details(const Mistake&);
template std::string encode_details(const Observation&);
template bool decode_details(std::string_view, size_t, Seed&);
template bool decode_details(std::string_view, size_t, Mistake&);
template bool decode_details(std::string_view, size_t, Observation&);

}  // namespace nnfuzz
