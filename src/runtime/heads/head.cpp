#include "runtime/heads/head.h"

#include <fmt/ranges.h>
#include <cmath>
#include "base/error.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

int64_t wide_axes(const Dims& dims) {
  return dims.empty()
             ? 0
             : std::count_if(dims.begin() + 1, dims.end(), [](int64_t dim) { return dim != 1; });
}

bool is_box_port(const Port& port) {
  return port.dims.size() > 1 && port.dims.back() == 4 &&
         lower_case(port.name).find("box") != std::string::npos;
}

// A mask may be coarser than the image, though not by as much as a backbone's last features are.
bool spans(int64_t height, int64_t width, Shape input) {
  const double down = static_cast<double>(input.height) / static_cast<double>(height);
  const double across = static_cast<double>(input.width) / static_cast<double>(width);
  return std::min(height, width) > 3 && down > 0.9 && down < 9 &&
         std::fabs(down / across - 1) < 0.1;
}

std::optional<Head> mask_head(const HeadClues::Output& output, const HeadClues& clues) {
  Dims dims = output.tensor.dims;
  if (dims.size() == 3) dims.insert(dims.begin() + 1, 1);
  if (dims.size() != 4) return std::nullopt;
  const bool planar = spans(dims[2], dims[3], clues.input) &&
                      (dims[1] <= dims[3] || !spans(dims[1], dims[2], clues.input));
  if (!planar && !spans(dims[1], dims[2], clues.input)) return std::nullopt;
  const auto columns = static_cast<int>(dims[planar ? 1 : 3]);
  if (columns > kNoClass) return std::nullopt;

  const std::vector<float> values = output.tensor.floats();
  const auto [least, most] = std::ranges::minmax(values);
  const bool numbers =
      columns == 1 &&
      (!is_floating(output.tensor.type) ||
       (most > 1 && std::ranges::all_of(values, [](float v) { return v == std::floor(v); })));
  return Head{.task = TaskKind::kSegment,
              .layout = Head::kMask,
              .tensors = {output.name},
              .classes = !numbers                  ? std::max(columns, 2)
                         : clues.named_classes > 0 ? std::min<int>(clues.named_classes, kNoClass)
                                                   : kNoClass,
              .open = numbers,
              .columns = columns,
              .planar = planar,
              .sigmoid = least < 0 || most > 1,
              .height = static_cast<int>(dims[planar ? 2 : 1]),
              .width = static_cast<int>(dims[planar ? 3 : 2])};
}

}  // namespace

std::string Head::usual_preprocess() const {
  if (decode == "yolox") return "raw:bgr:letterbox=corner";
  if (layout == kQueries) return softmax ? "imagenet:stretch" : "unit";
  if (layout == kApart) return "signed";
  return layout == kRows || layout == kBoxed ? "unit:letterbox" : "";
}

bool may_have_head(const Graph& graph) {
  return std::ranges::any_of(graph.outputs(), [](const Port& port) {
    return wide_axes(port.dims) > 1 || is_box_port(port);
  });
}

void refuse_outputs(const HeadClues& clues, std::string_view fix) {
  std::vector<std::string> all;
  all.reserve(clues.outputs.size());
  for (const auto& [name, tensor] : clues.outputs)
    all.push_back(fmt::format("'{}' {}", name, dims_text(tensor.dims)));
  throw InputError("{}: gives {}, {}", clues.graph.name(), fmt::join(all, ", "), fix);
}

std::optional<Head> find_head(const HeadClues& clues) {
  const TaskKind asked =
      clues.spec.decode.empty() ? task_named(clues.spec.task) : TaskKind::kDetect;
  if (clues.graph.metadata("task") == "obb")
    refuse_outputs(clues, "which are turned boxes; nnfuzz takes upright ones");
  const bool scores = std::ranges::any_of(clues.outputs, [](const HeadClues::Output& output) {
    return is_floating(output.tensor.type) && output.tensor.dims.size() > 1 &&
           wide_axes(output.tensor.dims) <= 1;
  });
  // Beside its scores a classifier may give features, which can have any shape.
  const bool classifies = scores && asked == TaskKind::kClassify;
  if (asked != TaskKind::kSegment &&
      (!classifies || std::ranges::any_of(clues.graph.outputs(), is_box_port))) {
    if (auto head = find_box_head(clues)) return head;
  }
  if (asked == TaskKind::kDetect)
    refuse_outputs(
        clues,
        "which hold no boxes that nnfuzz can read; export it with its decoded boxes and scores");
  if (classifies) return std::nullopt;
  for (const HeadClues::Output& output : clues.outputs) {
    if (auto head = mask_head(output, clues)) return head;
  }
  if (asked == TaskKind::kSegment)
    refuse_outputs(clues, "which hold no mask of up to 255 classes over the image; check --task");
  return std::nullopt;
}

}  // namespace nnfuzz
