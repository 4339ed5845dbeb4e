// The table of tasks.
#pragma once

#include "task/task.h"

namespace nnfuzz {

// How reports and messages speak of a task. The defaults suit one answer for each image.
struct TaskWords {
  std::string model;             // "a detector"
  std::string object = "image";  // what a finding is about
  // After the model's name, with how many seeds are in use, and then of how many.
  std::string usable = "gets {} of {} right";
  std::string set_aside = "that the model gets wrong already";  // of the other seeds
  std::string counts = "A seed is an image that the model gets right.";
  std::string legend = "A finding is valid if a person would still give it the expected label.";
  // What to do with a command that is only for classifiers; empty for the command's own advice.
  std::string as_classifier;
  std::string credit = "accuracy";  // the mean of Pairing::credit over the labelled things
  std::string mistake = "mistake";  // a pairing that has an error
  std::string cell = "image";       // what a confusion matrix counts
  std::string figure = "box";       // what places an object
};

// One row.
struct TaskInfo {
  std::string name;  // as --task and stored runs have it
  Parts parts;       // of its labels
  TaskWords words;
  // Null if the outputs are not of this task. Throws InputError if that leaves no other reading.
  std::unique_ptr<Head> (*find_head)(const HeadClues& clues);
  std::unique_ptr<Task> (*make)(const TaskSettings& settings);
  float score_threshold = 0.5;        // unless the user gives one
  std::vector<std::string> decoders;  // its values of --decode
  // The task that it extends, if any. It is offered that one's head, and gives way to that task
  // where the model or the labels lack what it adds.
  std::string base;
};

template <typename T>
std::unique_ptr<Task> make_as(const TaskSettings& settings) {
  return std::make_unique<T>(settings);
}

// In the order in which they look at a model's outputs.
const std::vector<TaskInfo>& all_tasks();
std::vector<std::string> task_names();
std::vector<std::string> decoder_names();

// Of a model that is loaded or on record. Throws InputError for the task of a later release.
const TaskInfo& task_of(const ModelSpec& spec);
std::unique_ptr<Task> make_task(const ModelSpec& spec, Failure failure = Failure::kWrongLabel,
                                bool partly_labelled = false);

// That of the task which --task or --decode names, or else of the first to find one. Throws
// InputError if there is none.
std::pair<const TaskInfo*, std::unique_ptr<Head>> find_head(HeadClues clues);

}  // namespace nnfuzz
