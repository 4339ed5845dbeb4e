// What a run was asked to do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "image/image.h"
#include "record/coverage_settings.h"
#include "record/model_spec.h"
#include "record/run_kind.h"
#include "record/search_state.h"
#include "transform/mutation.h"

namespace nnfuzz {

// An input of a run. It is looked for at its absolute path, then relative to the run's folder.
struct FileRecord {
  std::string given;  // as the user typed it; empty if there is no such input
  std::string absolute;
  std::string relative;
  std::string hash;
};

struct ModelRecord {
  FileRecord file;
  ModelSpec spec;
};

// How the weights of a check's two models are related.
enum class WeightRelation { kNone, kRounded, kIdentical };

struct SweepSettings {
  std::vector<std::string> conditions;  // as find_condition takes them
  std::vector<int> severities;          // in hundredths, rising
  WeightRelation weights = WeightRelation::kNone;
  // The labels are those of some images from a check's list; see verdict/label_list.h.
  bool few_labels = false;
  bool every_image = false;  // a check does not stop before it has met them all

  // How it reads the data again.
  FileRecord images;
  FileRecord masks;
  int label_offset = 0;
  size_t labels_follow = 0;    // the model by whose classes it is read, where the main one is 0
  bool named_by_user = false;  // its class names are not the model's or the data's own

  size_t cells() const { return conditions.size() * severities.size(); }
};

struct SearchSettings {
  std::vector<std::string> names;              // of the searches that share each round
  std::string schedule = kDeepHunterSchedule;  // of the criteria that guide
  std::vector<std::string> guides;             // the criteria that guide
  std::vector<std::string> criteria;           // those, and the ones that are only tracked
  std::vector<std::string> layers;
  std::vector<int> layer_sizes;
  bool absolute = false;
  CoverageSettings coverage;
  std::string profile_hash;
  FileRecord generator;
  bool gradients = false;  // its searches take steps along them
  bool softens = false;    // a broken seed's tries go to making its finding milder

  bool has(std::string_view name) const { return std::ranges::count(names, name) > 0; }
  bool measures(std::string_view name) const { return std::ranges::count(criteria, name) > 0; }
  // Whether --guide margin was given.
  bool climbs() const { return has(kMarginSearch) || has(kSeveritySearch); }
};

// Everything that decides a run's results, but for its random seed, shard and budget.
struct RunSettings {
  const RunKind* kind = &kMutationRun;
  ModelRecord model;
  std::vector<ModelRecord> against;
  std::optional<ModelRecord> referee;
  FileRecord data;
  std::string seeds_hash;  // of the images and labels as read

  Shape shape;
  // The main model's input shape, if the models frame photos in different ways. The run's images
  // are then whole photos, stretched to `shape`.
  std::optional<Shape> model_shape;
  int classes = 0;
  std::vector<std::string> class_names;
  bool classless = false;  // the model has no classes, so any names are only the data's
  bool labelled = true;

  MutationSettings mutation;
  SearchSettings search;
  SweepSettings sweep;
  size_t chunk = 1;  // images that a worker takes at once
  size_t round_limit = 1;

  bool has_any_labels() const { return labelled || sweep.few_labels; }
  bool uses_conditions() const { return !sweep.conditions.empty() || mutation.is_real(); }
  bool whole_photos() const { return model_shape.has_value(); }
  View main_view() const;
  // The main one, the others and any referee.
  std::vector<ModelRecord*> models();
  // Of a Prediction::code: the class's name if it has one, else its number; or the status in words.
  // The keys of the metrics that one of the compared models has no data for.
  std::vector<std::string> unmeasured() const;
  std::string class_name(int32_t code) const;
};

void to_json(Json& json, const RunSettings& settings);
void from_json(const Json& json, RunSettings& settings);

// The name of a setting in which two runs differ so that they cannot be merged; "" if none.
std::string first_difference(const RunSettings& a, const RunSettings& b);

}  // namespace nnfuzz
