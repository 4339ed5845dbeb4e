// What `nnfuzz errors` finds, and the forms in which it is given.
#pragma once

#include "advice/advice.h"
#include "errors/classes.h"
#include "errors/needs.h"
#include "errors/suspects.h"
#include "errors/thresholds.h"

namespace nnfuzz {

// One of the few things that cost the most.
struct Weakness {
  std::string kind;   // "slice", "class" and so on
  std::string title;  // a sentence that can stand alone
  std::string text;   // the figures behind it
  std::string fix;
  double cost = 0;  // what mending it would gain, as a share of the rate that the text names
  // Its mistakes are those that fit all of these.
  const WeakSlice* slice = nullptr;
  std::optional<int32_t> label;
  std::optional<int32_t> predicted;
  std::optional<ErrorType> type;
};

// Its parts point into each other, so it stays where it is.
struct Analysis {
  Analysis(const Model& reviewed, Census taken, const SweptConditions& swept, uint64_t key,
           WorkerPool& pool);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const TaskWords& words() const { return model->task().words; }
  // "accuracy", "recall" or the like.
  std::string rate_name(Over over) const {
    return over == Over::kLabelled ? words().credit : "precision";
  }
  size_t mistakes() const;
  // Advice that may explain the mistakes comes before every weakness, and any other is a caution.
  void doubt_set_up(Advice given);
  // The conclusion, in a sentence.
  std::string answer() const;

  const Model* model;
  Census census;
  ClassStudy classes;
  std::vector<WeakSlice> slices;
  std::optional<Thresholds> thresholds;
  std::vector<Suspect> suspects;
  std::vector<Need> needs;
  std::vector<Weakness> weaknesses;  // the costliest first
  std::vector<std::string> cautions;
  Advice advice;
};

std::vector<Weakness> find_weaknesses(const Analysis& analysis);

struct ErrorTypeWords {
  std::string key;
  std::string name;
  std::string plural;
  std::string meaning;
  std::string fix;
};
// `figure` is that of TaskWords.
ErrorTypeWords words_for(ErrorType type, const std::string& figure = "box");

// docs/commands.md lists the keys.
Json analysis_json(const Analysis& analysis);
std::string analysis_text(const Analysis& analysis);

}  // namespace nnfuzz
