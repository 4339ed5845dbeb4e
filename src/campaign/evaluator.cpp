#include "campaign/evaluator.h"

#include "base/hash.h"
#include "search/descend.h"

namespace nnfuzz {

// A run with no criterion keeps one passing mutant in this many, so that it still has a test suite.
constexpr uint64_t kSampleOneIn = 128;

Evaluator::Evaluator(const RunSettings& settings, const std::vector<Seed>& seeds,
                     const RunModels& models, const Criteria& criteria, const Softener& softener,
                     const Gradients* gradients, bool exact_taps)
    : settings_(&settings),
      seeds_(&seeds),
      criteria_(&criteria),
      softener_(&softener),
      gradients_(gradients),
      mutator_(settings.shape, settings.mutation),
      examiner_(models, settings.chunk, exact_taps),
      images_{settings.shape, {}} {
  images_.resize(settings.chunk);
  images_.photos.resize(settings.chunk);
}

// The Softener's slots are the last.
void Evaluator::make(const Chunk& chunk, Pixels images) {
  const size_t size = settings_->shape.size();
  const size_t own = std::ranges::count(chunk.slots, false, &Slot::softens);
  if (own > 0) chunk.search->make(mutator_, chunk.slots.first(own), images.first(own * size));
  for (size_t i = own; i < chunk.slots.size(); ++i) {
    Slot& slot = chunk.slots[i];
    Random random(slot.key);
    slot.change = softener_->mutate(mutator_, slot, random, images.subspan(i * size, size));
  }
  if (gradients_ != nullptr) descend(*gradients_, *seeds_, mutator_, chunk.slots, images);
}

void Evaluator::evaluate(Chunk& chunk, const CoverageMap& covered, const LayerMaxima& maxima,
                         const BrokenObjects& broken) {
  chunk.maxima.clear();
  chunk.maxima_slots.clear();
  chunk.candidates.clear();
  chunk.features.clear();
  chunk.findings.clear();
  chunk.neurons.clear();
  const ImageSpan images = images_.span().slice(0, chunk.slots.size());
  make(chunk, {images_.pixels.data(), images.count * images.shape.size()});
  if (std::ranges::none_of(chunk.slots, [](const Slot& slot) { return slot.change.has_value(); })) {
    return;
  }
  for (size_t i = 0; i < images.count && !seeds_->empty(); ++i)
    images_.photos[i] = (*seeds_)[chunk.slots[i].seed].photo;
  const PredictionBatch& results = examiner_.run(images);

  const bool measured = !settings_->search.criteria.empty();
  for (uint32_t i = 0; i < images.count; ++i) {
    Slot& slot = chunk.slots[i];
    if (!slot.change) continue;
    const Seed* seed = seeds_->empty() ? nullptr : &(*seeds_)[slot.seed];
    TestCase image{.label = slot.asked, .seed = seed, .recipe = slot.recipe, .brief = true};
    if (seed != nullptr) {
      image.label = seed->label();
      image.broken = broken[slot.seed];
    }
    Examination seen = examiner_.examine(i, image);
    slot.result = seen.result;
    // A climb goes on to the seed's other objects, so to it a failure is no end.
    if (seen.open_margin && settings_->search.has(kMarginSearch))
      slot.result = {std::nullopt, seen.result.passes, *seen.open_margin};
    if (measured && settings_->kind->seeded) {
      if (!slot.softens) chunk.search->watch(slot, results.neurons(i));
      maxima.find_higher(results.neurons(i), chunk.maxima);
      chunk.maxima_slots.resize(chunk.maxima.size(), i);
    }
    if (slot.softens)
      slot.size =
          softener_->size_of(slot.seed, squared_distance(images[i], seed->pixels), *slot.change);
    const bool failed = seen.result.failure && (!slot.softens || softener_->is_worth_keeping(slot));
    // DeepHunter's coverage is that of the tests that pass, and FuzzGAN's of those that fail.
    // The Softener's would fill the corpus with mutants of broken seeds.
    const bool counts = settings_->kind->seeded ? seen.result.passes && !slot.softens : failed;
    const size_t before = chunk.features.size();
    if (counts && measured) criteria_->find_new(results.neurons(i), covered, chunk.features);
    const bool sampled = counts && !measured && slot.key % kSampleOneIn == 0;
    const bool for_nlc = counts && criteria_->space().has(Criterion::kNlc);
    if (!failed && !sampled && !for_nlc && chunk.features.size() == before) continue;
    chunk.candidates.emplace_back(i, chunk.features.size(), hash_bytes(images[i]), failed, for_nlc);
    if (for_nlc) std::ranges::copy(results.neurons(i), std::back_inserter(chunk.neurons));
    if (failed) chunk.findings.push_back(describe_finding(slot, seed, seen, images.slice(i, 1)));
  }
}

Finding Evaluator::describe_finding(const Slot& slot, const Seed* seed, Examination& seen,
                                    ImageSpan image) {
  Finding finding{{.recipe = *slot.recipe, .change = *slot.change}, std::move(*seen.mistake)};
  finding.referee = examiner_.ask_referee(image, seed, finding);
  if (seed == nullptr) {
    finding.neuron = static_cast<int32_t>(slot.choice);
    finding.pixels.assign(image[0].begin(), image[0].end());
  } else if (finding.kind == FindingKind::kDisagreement) {
    finding.rank = seen.result.margin;
  } else if (settings_->mutation.is_real()) {
    finding.rank = harshness(finding.recipe);
  } else {
    // Of a bucket's findings, the one most like its seed is the likeliest still to show its label.
    finding.rank = squared_distance(image[0], seed->pixels);
  }
  return finding;
}

}  // namespace nnfuzz
