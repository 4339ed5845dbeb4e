#include "campaign/panel.h"

#include <cmath>

#include "base/error.h"
#include "base/hash.h"

namespace nnfuzz {
namespace {

// In float32, taps and batch size move logits by a thousandth of this.
constexpr float kNeedsConfirming = 0.01F;

}  // namespace

int label_shift(int main_classes, const Model& other) {
  const int shift = main_classes - other.classes();
  if (shift != 0 && (std::abs(shift) != 1 || std::max(main_classes, other.classes()) != 1001)) {
    throw InputError("{}: has {} classes, not {}; give a model of the same task",
                     other.graph().name(), other.classes(), main_classes);
  }
  return shift;
}

Panel::Panel(Model tapped, std::vector<Model> against, std::optional<Model> judge)
    : main(std::move(tapped)),
      plain(main.unmodified()),
      others(std::move(against)),
      referee(std::move(judge)) {
  for (const Model& other : others) label_shift(main.classes(), other);
  if (referee) label_shift(main.classes(), *referee);
}

Taps taps_for(const RunSettings& settings) {
  return {.logits = true,
          .neurons = !settings.criteria.empty(),
          .layers = settings.layers,
          .absolute = settings.absolute};
}

Model load_recorded(const RunFolder& folder, const ModelRecord& record, const Taps& taps) {
  ModelSpec spec = record.spec;
  spec.path = folder.locate(record.file).string();
  if (spec.path.empty()) {
    throw InputError("{}: the model of run {} is gone; put it back there", record.file.absolute,
                     folder.path().string());
  }
  Graph graph = Graph::load(spec.path);
  if (to_hex(graph.hash()) != record.file.hash) {
    throw InputError(
        "{}: has changed since run {} was made; put the old file back, or test the new one with "
        "`nnfuzz replay --model`",
        spec.path, folder.path().string());
  }
  return {std::move(graph), spec, taps};
}

Panel load_panel(const RunFolder& folder, const RunSettings& settings, bool search) {
  Model main = load_recorded(folder, settings.model, search ? taps_for(settings) : Taps{});
  std::vector<Model> others;
  others.reserve(settings.against.size());
  for (const ModelRecord& other : settings.against) others.push_back(load_recorded(folder, other));
  std::optional<Model> referee;
  if (search && settings.referee) referee = load_recorded(folder, *settings.referee);
  return Panel(std::move(main), std::move(others), std::move(referee));
}

void Examiner::Bench::run(ImageSpan images) {
  results.clear();
  for (Runner& runner : runners) results.push_back(&runner.run(images));
}

Examiner::Examiner(const Panel& panel, size_t batch) : panel_(&panel), shifts_{0} {
  batched_.runners.emplace_back(panel.main, batch);
  alone_.runners.emplace_back(panel.plain, 1);
  for (const Model& other : panel.others) {
    shifts_.push_back(label_shift(panel.main.classes(), other));
    batched_.runners.emplace_back(other, batch);
    alone_.runners.emplace_back(other, 1);
  }
  if (panel.referee) referee_.emplace(*panel.referee, 1);
}

const Results& Examiner::run(ImageSpan images) {
  images_ = images;
  batched_.run(images);
  return *batched_.results[0];
}

Examination Examiner::read(const Bench& bench, size_t index, int32_t expected, bool brief) const {
  Opinions opinions{.count = static_cast<uint8_t>(bench.results.size())};
  for (size_t i = 0; i < opinions.count; ++i) {
    const int32_t own = bench.results[i]->predicted[index];
    opinions.all[i].label = own;
    if (own == kNonFiniteLabel) continue;
    // A background class that the main model lacks becomes one past its last.
    opinions.all[i].label = own + shifts_[i] >= 0 ? own + shifts_[i] : panel_->main.classes();
    opinions.all[i].gap = std::max(margin(bench.results[i]->logits(index), own), 0.0F);
  }
  const Opinion& main = opinions.main();
  const Verdict verdict =
      judge(opinions, expected,
            main.label == expected ? main.gap : margin(bench.results[0]->logits(index), expected));
  for (size_t i = 0; i < opinions.count && !(brief && verdict.passes); ++i) {
    const int32_t own = bench.results[i]->predicted[index];
    if (own >= 0) opinions.all[i].confidence = confidence(bench.results[i]->logits(index), own);
  }
  return {opinions, verdict};
}

Examination Examiner::examine(size_t index, int32_t expected, bool brief) {
  const Examination first = read(batched_, index, expected, brief);
  const bool plain_miss = first.verdict.failure == FindingKind::kMisclassified &&
                          !panel_->main.low_precision() &&
                          first.opinions.main().gap >= kNeedsConfirming;
  if (!first.verdict.failure || plain_miss) return first;
  return confirm(images_.slice(index, 1), expected);
}

Examination Examiner::confirm(ImageSpan image, int32_t expected) {
  alone_.run(image);
  return read(alone_, 0, expected, false);
}

Referee Examiner::ask_referee(ImageSpan image, int32_t expected) {
  if (!referee_) return Referee::kAbsent;
  const int32_t own = referee_->run(image).predicted[0];
  const bool keeps =
      own >= 0 && own + label_shift(panel_->main.classes(), *panel_->referee) == expected;
  return keeps ? Referee::kKeeps : Referee::kDoubts;
}

}  // namespace nnfuzz
