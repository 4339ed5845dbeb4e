#include "task/detect/head_table.h"

#include "base/text.h"
#include "task/detect/objections.h"

namespace nnfuzz {
namespace {

const BoxRows& first_level(const Candidate& one) { return one.layout.levels[0]; }
const Tensor& first_tensor(const Candidate& one) {
  return one.clues.outputs()[one.wiring.outputs[0]].tensor;
}
bool has_pyramid(const Candidate& one, int per_cell) {
  return fills_a_pyramid(one.wiring.rows[0], per_cell, one.clues.input);
}
bool has_named_classes(const Candidate& one, int spare = 0) {
  return one.clues.named_classes > 0 &&
         first_level(one).scores.count == one.clues.named_classes + spare;
}
bool says(const Candidate& one, const char* key, std::initializer_list<std::string_view> words) {
  return is_named(one.clues.graph.metadata(key), words);
}

bool always(const Candidate& /*one*/) { return true; }
bool never(const Candidate& /*one*/) { return false; }

bool is_yolov8(const Candidate& one) {
  return has_named_classes(one) ||
         (first_level(one).box.plane > 0 &&
          (has_pyramid(one, 1) || !one.clues.graph.metadata("imgsz").empty()));
}
bool is_yolov5(const Candidate& one) {
  return first_level(one).box.plane == 0 && (has_pyramid(one, 3) || has_named_classes(one));
}
bool is_yolox(const Candidate& one) {
  const BoxRows& rows = first_level(one);
  return one.layout.places == BoxLayout::kCells &&
         (rows.box.tensor != rows.scores.tensor || (!one.wiring.maps && rows.box.plane == 0));
}
bool is_end2end(const Candidate& one) {
  return says(one, "end2end", {"true"}) || says(one, "args", {"nms': true", "nms\":true"}) ||
         (first_level(one).box.columns == 6 && !has_pyramid(one, 1) && !has_pyramid(one, 3));
}
bool is_rtdetr_list(const Candidate& one) { return is_ultralytics_rtdetr(one.clues.graph); }
bool is_rtdetr_table(const Candidate& one) {
  return is_ultralytics_rtdetr(one.clues.graph) && has_named_classes(one);
}

bool has_no_batch_axis(const Candidate& one) { return first_tensor(one).dims.size() == 2; }
bool is_openvino(const Candidate& one) { return first_tensor(one).dims.size() == 4; }
bool is_litert(const Candidate& one) {
  return says(one, "nnfuzz.postprocess", {"detection"}) ||
         (one.clues.outputs().size() == 4 && !is_named(one.layout.tensors[0], {"box"}));
}
// TensorFlow's detectors give y before x. RT-DETR and its successors count classes from 0.
bool is_torchvision(const Candidate& one) {
  if (one.layout.sparse && one.clues.graph.constant_dims("orig_target_sizes")) return false;
  const bool y_first = one.layout.places == BoxLayout::kYFirst;
  return is_named(one.layout.tensors[0], {"detection_boxes"}) ? y_first && one.layout.shares
                                                              : !y_first;
}

bool is_yolo_nas(const Candidate& one) { return has_pyramid(one, 1); }
bool is_ssd(const Candidate& one) {
  return one.layout.activation == BoxLayout::kScores &&
         (first_level(one).scores.count == 1 || scores_add_up_to_one(one.layout, one.trial) ||
          (!has_pyramid(one, 1) && one.layout.places != BoxLayout::kCentres));
}
// DETR's last logit stands for no object, and leads in most queries. Its successors have sigmoids.
bool is_detr(const Candidate& one) {
  return has_named_classes(one, 1) ||
         (!has_named_classes(one) && share_of_background(one.layout, one.trial) > 0.5 &&
          std::ranges::max(one.trial[0][1]) > 0);
}
bool is_rf_detr(const Candidate& one) { return one.layout.tensors[0] == "dets"; }
bool is_rtdetr(const Candidate& one) {
  return has_named_classes(one) ||
         std::ranges::all_of(one.trial[0][1], [](float logit) { return logit < 0; });
}

// Half of another head's outputs could pass for a table of bins and scores.
bool has_most_outputs(const Candidate& one) {
  return 2 * one.wiring.outputs.size() > one.clues.outputs().size();
}

Grid grid(std::initializer_list<std::pair<int, int>> strides_and_anchors) {
  Grid made;
  for (const auto& [stride, anchors] : strides_and_anchors)
    made.push_back({stride, std::vector<float>(anchors, stride)});
  return made;
}

std::vector<HeadRow> make_table() {
  constexpr auto kOverlapping = HeadRow::kOverlapping;
  constexpr auto kFinal = HeadRow::kFinal;
  constexpr Custom kYolo{"unit:letterbox", true};
  constexpr Custom kNanoDet{"raw:bgr:mean=103.53,116.28,123.675:std=57.375,57.12,58.395:letterbox"};
  const Grid small_faces{{8, {10, 16, 24}}, {16, {32, 48}}, {32, {64, 96}}, {64, {128, 192, 256}}};
  // clang-format off
  return {
    // Lists of detections, each with its class.
    {"rtdetr-end2end", "bbbbsc", "shares|pixels:centres:from0", kFinal, {"unit"}, is_rtdetr_list},
    {"end2end", "bbbbsc+", "pixels|shares:corners|yx|sizes:from0|from1|minus1", kFinal, kYolo,
     is_end2end},
    {"yolov7", "ibbbbcs", "pixels|shares:corners:from0", kFinal, kYolo, has_no_batch_axis},
    {"yolo-nas-flat", "ibbbbsc", "pixels:corners:from0", kFinal, kYolo, has_no_batch_axis},
    {"openvino", "icsbbbb", "shares|pixels:corners:from1|from0|minus1", kFinal, {"raw:bgr"},
     is_openvino},
    {"paddle", "csbbbb", "pixels:corners:from0", kFinal, {"imagenet:stretch"}, has_no_batch_axis},
    {"mmdeploy", "bbbbs c", "pixels|shares:corners:from0|from1|minus1", kFinal,
     {"imagenet:letterbox=corner"}, always},
    {"litert", "bbbb c s n", "shares:yx:from0|plus1", kFinal, {"signed"}, is_litert},
    {"torchvision", "bbbb c s", "pixels|shares:corners|yx|centres|sizes:from1|from0|minus1|plus1",
     kFinal, {}, is_torchvision},

    // One table, with a score for each class.
    {"rtdetr-table", "bbbbS", "shares|pixels:centres", kFinal, {"unit"}, is_rtdetr_table},
    {"yolox", "bbbboS+|bbbb o S", "cells|pixels|shares", kOverlapping, {"raw:bgr:letterbox=corner", true},
     is_yolox, plain_grids(1)},
    {"yolov8", "bbbbS+", "pixels|shares:centres|corners:scores|sigmoid", kOverlapping, kYolo,
     is_yolov8},
    {"yolov5", "bbbboS+", "pixels|shares:centres|corners:scores|sigmoid", kOverlapping, kYolo,
     is_yolov5},
    {"yolov5-face", "bbbbo..........s", "pixels|shares", kOverlapping, kYolo, never},

    // Boxes in one tensor, and a score for each class in another.
    {"rf-detr", "bbbb S", "shares:sigmoid:all|spare", kFinal, {"imagenet:stretch"}, is_rf_detr},
    {"yolo-nas", "bbbb S", "pixels|shares:corners|centres|yx:scores|sigmoid", kOverlapping,
     {"unit:letterbox"}, is_yolo_nas},
    {"ssd", "bbbb S", "shares|pixels:corners|centres|yx:scores|softmax|sigmoid:background",
     kOverlapping, {"signed"}, is_ssd},
    {"detr", "bbbb S", "shares|pixels:centres|corners:softmax|scores:spare", kFinal,
     {"imagenet:stretch"}, is_detr},
    {"rtdetr", "bbbb S", "shares|pixels:centres|corners:sigmoid|scores:all|spare", kFinal, {"unit"},
     is_rtdetr},

    // Boxes that are still relative to anchors, which the number of rows gives away.
    {"yolov8-raw", "DS+|D S", "distances:sigmoid|scores", kOverlapping, kYolo, has_most_outputs,
     plain_grids(1), 0.5},
    {"nanodet-plus", "SB", "distances:scores|sigmoid", kOverlapping, kNanoDet, has_most_outputs,
     {grid({{8, 1}, {16, 1}, {32, 1}, {64, 1}})}},
    {"nanodet", "SB|B S", "distances:scores|sigmoid", kOverlapping, kNanoDet, has_most_outputs,
     plain_grids(1), 0.5},
    {"yunet", "bbbb s o", "cells:rooted", kOverlapping, {"raw:bgr"}, always, plain_grids(1)},
    {"scrfd", "bbbb s", "distances:scores|sigmoid", kOverlapping, {"signed:letterbox=corner"},
     always, plain_grids(2)},
    {"dbface", "bbbb s", "distances", kOverlapping,
     {"bgr:mean=0.408,0.447,0.47:std=0.289,0.274,0.278"}, always, {grid({{4, 1}})}},
    {"mediapipe", "bbbb+ s", "offsets:sigmoid", kOverlapping, {"signed:letterbox"}, always,
     {grid({{8, 2}, {16, 6}}), grid({{16, 2}, {32, 6}}), grid({{8, 2}, {16, 2}, {32, 6}}),
      grid({{4, 1}})}, 0.5},
    {"retinaface", "bbbb S", "priors:scores|softmax:background", kOverlapping,
     {"raw:bgr:mean=104,117,123:letterbox=corner"}, always,
     {{{8, {16, 32}}, {16, {64, 128}}, {32, {256, 512}}}}, 0.5},
    {"yunet-2022", "bbbb+ S o", "priors:rooted:background", kOverlapping, {"raw:bgr"}, always,
     {small_faces}, 0.5},
    {"ultraface", "bbbb S", "priors:scores|softmax:background", kOverlapping, {"signed"}, always,
     {small_faces}, 0.5},
  };
  // clang-format on
}

}  // namespace

const std::vector<HeadRow>& head_table() {
  static const std::vector<HeadRow> kTable = make_table();
  return kTable;
}

}  // namespace nnfuzz
