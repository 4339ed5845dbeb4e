#include "task/table.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "task/features.h"

// A row names the function in nnfuzz::tasks that describes a task. Classification takes any model
// that the others leave, so it comes last.
#define NNFUZZ_TASKS(ROW) \
  ROW(detect)             \
  ROW(instances)          \
  ROW(pose)               \
  ROW(segment)            \
  ROW(embed)              \
  ROW(multilabel)         \
  ROW(classify)

namespace nnfuzz {

namespace tasks {
#define NNFUZZ_DECLARE(function) TaskInfo function();
NNFUZZ_TASKS(NNFUZZ_DECLARE)
}  // namespace tasks

namespace {

using FoundHead = std::pair<const TaskInfo*, std::unique_ptr<Head>>;

// Returns the head of the first task that extends `base` and finds one, or else `head`.
FoundHead extended(const TaskInfo& base, std::unique_ptr<Head> head, HeadClues& clues) {
  const ModelSpec& spec = clues.spec;
  clues.base = head.get();
  for (const TaskInfo& task : all_tasks()) {
    clues.asked = spec.task == task.name;
    if (task.base != base.name || !(spec.task.empty() || clues.asked)) continue;
    if (auto more = task.find_head(clues)) return {&task, std::move(more)};
    if (clues.asked && spec.task_given)
      clues.refuse(fmt::format("in which nnfuzz finds no {} for each box; give --task {}",
                               task.words.figure, base.name));
  }
  return {&base, std::move(head)};
}

}  // namespace

const std::vector<TaskInfo>& all_tasks() {
#define NNFUZZ_CALL(function) tasks::function(),
  static const std::vector<TaskInfo> kAll{NNFUZZ_TASKS(NNFUZZ_CALL)};
  return kAll;
}

std::vector<std::string> task_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_tasks(), std::back_inserter(names), &TaskInfo::name);
  return names;
}

std::vector<std::string> decoder_names() {
  std::vector<std::string> names;
  for (const TaskInfo& task : all_tasks())
    std::ranges::copy(task.decoders, std::back_inserter(names));
  return names;
}

const TaskInfo& task_of(const ModelSpec& spec) {
  const auto found = std::ranges::find(all_tasks(), spec.task, &TaskInfo::name);
  if (found != all_tasks().end()) return *found;
  throw InputError("the run is of the task '{}', which this nnfuzz lacks; upgrade nnfuzz",
                   spec.task);
}

std::unique_ptr<Task> make_task(const ModelSpec& spec, Failure failure, bool partly_labelled) {
  return task_of(spec).make(
      {failure, spec.score_threshold, spec.iou_threshold, spec.min_similarity, partly_labelled});
}

std::pair<const TaskInfo*, std::unique_ptr<Head>> find_head(HeadClues clues) {
  const ModelSpec& spec = clues.spec;
  if (!spec.decode.empty() && std::ranges::count(decoder_names(), head_name(spec.decode)) == 0) {
    throw InputError("--decode: '{}' is not a known head; give one of {}", head_name(spec.decode),
                     fmt::join(decoder_names(), ", "));
  }
  clues.asked = !spec.task.empty() || !spec.decode.empty();
  if (const auto& outputs = clues.ends.outputs();
      !clues.asked && clues.has_wide_output() &&
      std::ranges::all_of(outputs, is_named_as_features, &Port::name))
    refuse_features(clues.graph.name(), outputs.at(0).name, "its name says so");
  const std::string named = spec.task.empty()            ? ""
                            : task_of(spec).base.empty() ? spec.task
                                                         : task_of(spec).base;
  for (const TaskInfo& task : all_tasks()) {
    if (!task.base.empty() || (!named.empty() && named != task.name)) continue;
    if (!spec.decode.empty() && std::ranges::count(task.decoders, head_name(spec.decode)) == 0) {
      if (spec.task.empty()) continue;
      throw InputError("--decode {}: is no head of {}; leave out it or --task {}", spec.decode,
                       task.words.model, spec.task);
    }
    clues.score_threshold = spec.score_threshold > 0 ? spec.score_threshold : task.score_threshold;
    if (auto head = task.find_head(clues)) return extended(task, std::move(head), clues);
  }
  clues.refuse("which the task cannot read; check --task");
}

}  // namespace nnfuzz
