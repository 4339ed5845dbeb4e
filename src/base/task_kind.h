// What a model does with an image.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace nnfuzz {

enum class TaskKind { kClassify, kMultiLabel, kDetect, kSegment };

struct TaskWords {
  const char* name;     // as --task and stored runs have it
  const char* model;    // "a detector"
  const char* key;      // of its measure, in JSON
  const char* measure;  // the same, for a reader
  const char* object;   // what a finding is about
};

inline constexpr std::array<TaskWords, 4> kTasks = {{
    {"classify", "a classifier", "accuracy", "accuracy", "image"},
    {"multilabel", "a multi-label model", "f1", "F1", "label"},
    {"detect", "a detector", "map", "mAP", "object"},
    {"segment", "a segmenter", "mean_iou", "mean IoU", "region"},
}};

inline const TaskWords& words_for(TaskKind task) { return kTasks[static_cast<size_t>(task)]; }

// A classifier, for a name that is empty or unknown.
inline TaskKind task_named(std::string_view name) {
  const auto* found = std::ranges::find(kTasks, name, &TaskWords::name);
  return static_cast<TaskKind>(found == kTasks.end() ? 0 : found - kTasks.begin());
}

}  // namespace nnfuzz
