// Which of the model's classes each of a set's is; see box_set.h.
#include <numeric>
#include "data/boxes/box_set.h"
#include "data/name_match.h"

namespace nnfuzz {
namespace {

using ClassMap = std::vector<int32_t>;  // the model's class for each of the set's

bool is_used(const BoxSet& set, int32_t label) {
  return std::ranges::any_of(set.images, [&](const BoxedImage& image) {
    return std::ranges::count(image.objects, label, &Object::label) > 0;
  });
}

ClassMap classes_by_number(const BoxSet& set, size_t count, const DataRequest& request) {
  const DataOptions& options = request.options;
  ClassMap map(count);
  std::iota(map.begin(), map.end(), 0);
  if (!set.numbered) {
    const bool fits =
        std::cmp_equal(count, options.classes) || std::cmp_equal(count + 1, options.classes);
    if (!fits) {
      throw InputError(
          "{}: names its {}, such as {:?}, and the model has {}; list the model's classes in order "
          "with --classes",
          request.name(), counted(count, "class"), set.names[0],
          options.class_names.empty() ? "no names" : "others");
    }
    std::vector<std::string> sorted = set.names;
    std::ranges::sort(sorted);
    for (size_t i = 0; i < count; ++i)
      map[i] =
          static_cast<int32_t>(std::ranges::lower_bound(sorted, set.names[i]) - sorted.begin());
  }
  if (options.label_offset != 0) return set.ids.empty() ? map : set.ids;

  static const ClassMap coco = coco_ids();
  const bool wants_ids = options.open_classes ? options.sparse_classes : options.classes == 91;
  if (set.ids.empty() && wants_ids && count == coco.size()) return coco;
  if (!set.ids.empty() && wants_ids) return set.ids;
  const bool some_of_coco =
      !set.ids.empty() && count < coco.size() && std::ranges::includes(coco, set.ids) &&
      (options.classes == 80 || (options.open_classes && std::cmp_greater(set.ids.back(), count)));
  for (size_t i = 0; some_of_coco && i < count; ++i)
    map[i] = static_cast<int32_t>(std::ranges::find(coco, set.ids[i]) - coco.begin());
  // A model may have a background class first, and Roboflow lists an unused parent class first.
  int shift = (options.open_classes && options.sparse_classes) ||
                      (!set.names.empty() && std::cmp_equal(count + 1, options.classes))
                  ? 1
                  : 0;
  if (set.names.empty() && options.sparse_classes) shift = 1;
  if (std::cmp_equal(count, options.classes + 1) && !set.ids.empty() && !is_used(set, 0))
    shift = -1;
  for (int32_t& label : map) label += some_of_coco ? 0 : shift;
  return map;
}

}  // namespace

std::vector<int32_t> coco_ids() {
  ClassMap ids(90);
  std::iota(ids.begin(), ids.end(), 1);
  std::erase_if(ids, [](int32_t id) {
    return std::ranges::count(std::array{12, 26, 29, 30, 45, 66, 68, 69, 71, 83}, id) > 0;
  });
  return ids;
}

MatchedClasses match_classes(BoxSet& set, const DataRequest& request) {
  const DataOptions& options = request.options;
  size_t count = set.names.size();
  for (const BoxedImage& image : set.images) {
    for (const Object& object : image.objects) count = std::max<size_t>(count, object.label + 1);
  }
  const NameMatch match = options.label_offset == 0 || !set.numbered
                              ? match_names(set.names, set.numbered, options)
                              : NameMatch{};
  match.warn_of_guesses(request.name(), request.console);
  ClassMap map = match.classes;
  const bool by_name = !map.empty();
  if (!by_name && count > 0) map = classes_by_number(set, count, request);

  std::set<std::string> others;
  for (BoxedImage& image : set.images) {
    for (Object& object : image.objects) {
      const int32_t own = object.label;
      object.label = by_name ? map[own] : map[own] + options.label_offset;
      if (by_name && object.label == kOtherClass) others.insert(set.names[own]);
      if (!by_name && options.open_classes && !options.names_are_hints &&
          !options.class_names.empty() && object.label > std::ssize(options.class_names)) {
        throw InputError(
            "{}: has more classes than the {} in --classes, and none has the same name; list the "
            "model's classes as the labels call them",
            request.name(), options.class_names.size());
      }
      if (by_name || (object.label >= 0 && object.label < options.classes)) continue;
      throw InputError(
          "{}: has the class {}{}, but the model's classes are 0 to {}; name the model's classes "
          "with --classes, or give --label-offset",
          request.name(), object.label,
          set.names.empty() ? "" : fmt::format(" ({:?})", set.names[own]), options.classes - 1);
    }
  }
  tell_of_other_classes(others, request.name(), request.console);
  if (!by_name && !set.names.empty())
    request.console.note(
        fmt::format("{}: classes go by their numbers, so {:?} is the model's class {}",
                    request.name(), set.names.back(), map.back() + options.label_offset));
  if (!options.class_names.empty())
    return {options.all_class_names(), by_name, {others.begin(), others.end()}};

  std::vector<std::string> names;
  for (size_t i = 0; i < set.names.size(); ++i)
    name_class(names, map[i] + options.label_offset, set.names[i], options.classes);
  return {names};
}

}  // namespace nnfuzz
