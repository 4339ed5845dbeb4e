// Why a copy answers otherwise than its reference. Candidate faults are planted in the reference,
// and those that make it answer as the copy does are the causes. It needs no labels.
#pragma once

#include "base/json.h"
#include "explain/study.h"
#include "record/blame.h"
#include "stats/rates.h"

namespace nnfuzz {

struct Explanation {
  enum Kind { kPreprocess, kClassOrder, kDecode, kLayer, kNonFinite, kUnknown };

  Kind kind = kUnknown;
  std::string text;
  std::string fix;
  double explains = 0;  // its share of the difference, on photos that had no part in choosing it

  std::string preprocess;          // the SPEC with which the reference answers as the copy does
  std::vector<int32_t> order;      // for each of the copy's classes, the reference's, or -1
  std::vector<std::string> nodes;  // of the reference, the worst first
};

enum class Depth {
  kDifference,  // measure it, and name no cause
  kLayers,      // rank the layers too, however small it is
  kCauses,
};

struct Diagnosis {
  std::string copy;
  std::string reference;
  size_t images = 0;
  Depth depth = Depth::kCauses;
  Estimate disagreement;  // the share of the images on which their answers differ
  // For a classifier, the mean total variation between the probabilities. Otherwise the divergence,
  // over that of the reference's answers from empty ones.
  double drift = 0;
  std::vector<Explanation> causes;  // the largest first
  std::optional<Blame> blame;
  std::vector<std::string> cautions;
  // Some images as the reference gets them, and as the copy seems to; if a cause is in the feed.
  std::vector<std::pair<Image, Image>> pictures;
};

// With fewer, a cause cannot be both chosen and confirmed.
constexpr size_t kFewestToDiagnose = 10;

Diagnosis diagnose_copy(const Study& study, Depth depth, Console& console);

Json diagnosis_json(const Diagnosis& diagnosis);
std::string diagnosis_text(const Diagnosis& diagnosis);
// One file that works offline.
std::string diagnosis_page(const Diagnosis& diagnosis);

}  // namespace nnfuzz
