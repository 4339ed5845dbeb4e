#include "campaign/campaign.h"

#include <algorithm>

#include <utility>
#include "campaign/nlc_batches.h"
#include "campaign/rounds.h"
#include "search/searches.h"
#include "store/stored_coverage.h"
#include "store/tries.h"

namespace nnfuzz {
namespace {

Criteria stored_criteria(const RunStore& store) {
  const std::string profile = store.get(stored::kProfile);
  return {feature_space(store.settings().search),
          profile.empty() ? Profile{} : parse_profile(profile, store.folder().path().string())};
}

std::vector<Seed> seeds_in_use(const RunStore& store) {
  std::vector<Seed> seeds = store.seeds();
  std::erase_if(seeds, [](const Seed& seed) { return !seed.used; });
  return seeds;
}

// Leaves the first slots, whose inputs come to the number of all.
std::span<Slot> within_budget(std::span<Slot> slots) {
  size_t used = 0;
  for (size_t left = slots.size(); left > 0; left -= slots[used++].inputs()) {
    Slot& slot = slots[used];
    slot.passes = std::min<size_t>(slot.passes, (left - 1) / kInputsAPass);
    if (slot.passes == 0 && slot.move == Move::kDescend) slot.move = Move::kFlipStep;
  }
  return slots.first(used);
}

}  // namespace

Campaign::Campaign(const RunStore& store, const RunModels& models, SearchAids aids, int workers)
    : settings_(&store.settings()),
      seeds_(seeds_in_use(store)),
      criteria_(stored_criteria(store)),
      covered_(get_coverage(store, kOfRun)),
      maxima_(criteria_, store.headroom()),
      softener_(seeds_, settings_->search.has(kGradientSearch)),
      slots_(settings_->round_limit),
      recipes_(settings_->round_limit),
      chunks_(settings_->round_limit / settings_->chunk + settings_->search.names.size() + 1) {
  broken_.resize(seeds_.size());
  tries_.resize(seeds_.size());
  for (const Seed& seed : seeds_) broken_objects_.emplace_back(seed.truth.targets.size() + 1);
  for (const std::string& name : settings_->search.guides) guides_.push_back(criterion_named(name));
  for (size_t i = 0; i < slots_.size(); ++i) slots_[i].recipe = &recipes_[i];
  const bool exact_taps = taps_are_exact(models, seeds_, settings_->chunk);
  for (int i = 0; i < workers; ++i)
    evaluators_.emplace_back(*settings_, seeds_, models, criteria_, softener_, aids.gradients,
                             exact_taps);
  const SearchContext context{*settings_, seeds_,       models.main.budgets(),
                              criteria_,  covered_.map, aids.generator};
  for (const std::string& name : settings_->search.names) {
    if (!searches_.emplace_back(make_search(name, context))) {
      store.too_new("it uses the search '" + name + "'");
    }
  }
  restore(store);
}

void Campaign::restore(const RunStore& store) {
  const auto index_of = [&](int64_t row) -> uint32_t {
    const auto seed = std::ranges::lower_bound(seeds_, row, {}, &Seed::row);
    if (seed == seeds_.end() || seed->row != row) store.damaged("a seed is missing");
    return seed - seeds_.begin();
  };
  for (const auto [row, count] : seed_tries(store)) tries_[index_of(row)] = count;
  store.each_entry([&](const CorpusEntry& entry) {
    corpus_hashes_.insert(entry.hash);
    if (entry.parent) add_parent(index_of(entry.seed), entry);
  });
  store.each_finding([&](const Finding& finding) {
    finding_hashes_.insert(finding.hash);
    if (finding.seed != kNoSeed) mark_broken(index_of(finding.seed), finding);
  });
  moved_.clear();
  const auto restore_state = [&](auto& search, const std::string& name) {
    SearchState state(store.get(stored::search(name)));
    search.save_or_restore(state);
    if (!state.fits()) store.damaged("its search does not match its corpus");
  };
  for (size_t i = 0; i < searches_.size(); ++i)
    restore_state(*searches_[i], settings_->search.names[i]);
  restore_state(softener_, stored::kSoftening);
}

void Campaign::add_parent(uint32_t seed, const Mutant& mutant) {
  for (const auto& search : searches_) search->add_parent(seed, mutant.recipe, mutant.change);
}

bool Campaign::mark_object(uint32_t seed, int32_t object) {
  std::vector<uint8_t>& broken = broken_objects_[seed];
  if (object != kWholeImage &&
      std::exchange(object == kPhantomObject ? broken.back() : broken.at(object), 1) == 0)
    moved_.push_back(seed);
  const std::vector<Target>& targets = seeds_[seed].truth.targets;
  float nearest = INFINITY;
  for (size_t i = 0; i < targets.size(); ++i)
    nearest = broken[i] != 0 ? nearest : std::min(nearest, targets[i].margin);
  if (nearest == INFINITY) return false;
  seeds_[seed].predictions.all[0].gap = nearest;
  return true;
}

void Campaign::mark_broken(uint32_t seed, const Finding& finding) {
  broken_count_ += broken_[seed] ? 0 : 1;
  broken_[seed] = true;
  if (mark_object(seed, finding.object)) return;
  for (const auto& search : searches_) search->seed_broke(seed);
  if (settings_->search.softens) softener_.found(seed, finding);
}

std::span<Slot> Campaign::plan_share(Search& search, Random& random, std::span<Slot> slots,
                                     uint64_t inputs) {
  for (Slot& slot : slots) {
    slot.passes = 0;
    slot.softens = false;
  }
  const bool softens = settings_->search.softens;
  const size_t yielded =
      softens && search.yields_to_softening() ? softener_.plan(slots, inputs) : 0;
  search.plan(random, slots.subspan(yielded));
  if (softens && !search.yields_to_softening()) softener_.claim(slots);
  const std::span<Slot> used = within_budget(slots);
  // Descents lie together, so that they share their passes.
  const auto place = [](const Slot& slot) {
    return slot.softens ? 2 + (slot.passes > 0 ? 0 : 1) : slot.passes > 0 ? 1 : 0;
  };
  if (!std::ranges::is_sorted(used, {}, place)) std::ranges::stable_sort(used, {}, place);
  return used;
}

size_t Campaign::plan(const Job& job, size_t most) {
  const size_t whole = round_size(*settings_, job.progress.inputs);
  const size_t size = std::min(whole, most);
  round_is_cut_ = size < whole;
  const uint64_t key = split_key(job.request.random_seed, job.request.shard, job.request.shards,
                                 job.progress.rounds);
  Random random(key);
  for (size_t i = 0; i < size; ++i) slots_[i].key = split_key(key, i);

  shares_.clear();
  chunk_count_ = 0;
  // Headroom has a fifth of a round, and the other searches share the rest equally.
  const bool headroom = settings_->search.has(kHeadroomSearch);
  const size_t share = (size - (headroom ? size / 5 : 0)) / (searches_.size() - (headroom ? 1 : 0));
  for (const auto& search : searches_) {
    const size_t first = shares_.size() * share;
    const size_t inputs = search == searches_.back() ? size - first : share;
    const std::span<Slot> slots = shares_.emplace_back(
        plan_share(*search, random, std::span(slots_).subspan(first, inputs), job.progress.inputs));
    for (size_t at = 0; at < slots.size(); at += settings_->chunk) {
      Chunk& chunk = chunks_[chunk_count_++];
      chunk.search = search.get();
      chunk.slots = slots.subspan(at, std::min(settings_->chunk, slots.size() - at));
    }
  }
  return chunk_count_;
}

void Campaign::evaluate(int worker, size_t chunk) {
  evaluators_[worker].evaluate(chunks_[chunk], covered_.map, maxima_, broken_objects_);
}

void Campaign::commit_input(const Slot& slot, uint64_t place, const Chunk::Candidate& candidate,
                            std::span<const Feature> features, Finding* finding) {
  const uint64_t hash = candidate.hash;
  bool adds = settings_->search.criteria.empty() || candidate.raises_nlc;
  bool guides = candidate.raises_nlc && std::ranges::count(guides_, Criterion::kNlc) > 0;
  for (const Feature feature : features) {
    if (!covered_.map.add(feature)) continue;
    adds = true;
    guides = guides || std::ranges::any_of(guides_, [&](Criterion guide) {
               return criteria_.space().belongs(feature, guide);
             });
  }
  const int64_t row = seeds_.empty() ? kNoSeed : int64_t{seeds_[slot.seed].row};
  if (finding != nullptr) {
    if (!finding_hashes_.insert(hash).second) return;
    finding->hash = hash;
    finding->seed = row;
    finding->found_at = place;
    unsaved_findings_.push_back(std::move(*finding));
    if (row != kNoSeed) mark_broken(slot.seed, unsaved_findings_.back());
  } else if (adds && corpus_hashes_.insert(hash).second) {
    unsaved_entries_.push_back({{hash, row, *slot.recipe, *slot.change}, guides});
    if (guides) add_parent(slot.seed, unsaved_entries_.back());
  }
}

void Campaign::commit(Job& job) {
  constexpr std::string_view kCut =
      "--time cut a round of the search short, so the same --runs may find other inputs next time";
  if (round_is_cut_ && job.request.budget.runs && std::ranges::count(job.cautions, kCut) == 0)
    job.cautions.emplace_back(kCut);
  const std::span<Chunk> chunks = std::span(chunks_).first(chunk_count_);
  if (settings_->search.measures(kNlc)) {
    keep_batches_that_raise_nlc(chunks, corpus_hashes_, covered_.space.neurons(),
                                covered_.covariances);
  }
  for (Chunk& chunk : chunks) {
    for (size_t i = 0; i < chunk.maxima.size(); ++i) {
      const Slot& slot = chunk.slots[chunk.maxima_slots[i]];
      maxima_.take(chunk.maxima[i], seeds_[slot.seed].row, *slot.recipe);
    }
    size_t features = 0;
    Finding* finding = chunk.findings.data();
    auto candidate = chunk.candidates.begin();
    for (size_t i = 0; i < chunk.slots.size(); ++i) {
      const Slot& slot = chunk.slots[i];
      (slot.change ? job.progress.inputs : job.progress.rejected) += slot.inputs();
      if (slot.change && !seeds_.empty())
        tries_[slot.seed] = std::min<uint32_t>(tries_[slot.seed] + slot.mutants(), UINT8_MAX);
      if (candidate == chunk.candidates.end() || candidate->slot != i) continue;
      commit_input(slot, job.progress.inputs, *candidate,
                   std::span(chunk.features).subspan(features, candidate->features_end - features),
                   candidate->finding ? finding++ : nullptr);
      features = candidate++->features_end;
      if (finished(job)) return;
    }
  }
  for (size_t i = 0; i < searches_.size(); ++i) {
    const size_t own = std::ranges::count(shares_[i], false, &Slot::softens);
    searches_[i]->learn(shares_[i].first(own));
    for (const Slot& slot : shares_[i].subspan(own)) softener_.learn(slot);
  }
  for (const uint32_t seed : std::exchange(moved_, {})) {
    for (const auto& search : searches_) search->margin_moved(seed);
  }
}

std::optional<Stop> Campaign::finished(const Job& job) const {
  const auto& wanted = job.request.budget.coverage;
  if (wanted && covered_.level("nc") >= *wanted - 1e-12) {
    return Stop::kCoverage;
  }
  return std::nullopt;
}

HistoryPoint Campaign::snapshot(const Job& job) const {
  HistoryPoint point{job.progress.inputs, job.progress.seconds, broken_count_,
                     finding_hashes_.size()};
  for (const std::string& name : settings_->search.criteria)
    point.coverage[name] = covered_.level(name);
  return point;
}

std::string Campaign::status(const Job& job) const {
  const HistoryPoint now = snapshot(job);
  std::string line = seeds_.empty() ? counted(now.findings, "finding")
                                    : fmt::format("{}/{} seeds broken", now.broken, seeds_.size());
  for (const std::string& name : settings_->search.criteria) {
    if (settings_->search.criteria.size() > 2 && name != (seeds_.empty() ? "nc" : "kmnc")) continue;
    line += fmt::format("  {} {}", name, level_text(name, now.coverage.at(name)));
  }
  return line;
}

void Campaign::save(RunStore& store) const {
  store.add(unsaved_findings_);
  store.add(unsaved_entries_);
  put_coverage(store, kOfRun, covered_);
  store.put(stored::kHeadroom, encode_headroom(maxima_.headroom()));
  SeedTries tries;
  for (size_t i = 0; i < seeds_.size(); ++i)
    tries.emplace_hint(tries.end(), seeds_[i].row, tries_[i]);
  store.put(stored::kTries, encode_tries(tries));
  for (size_t i = 0; i < searches_.size(); ++i) {
    SearchState state;
    searches_[i]->save_or_restore(state);
    store.put(stored::search(settings_->search.names[i]), state.encode());
  }
  if (!settings_->search.softens) return;
  SearchState state;
  softener_.save_or_restore(state);
  store.put(stored::search(stored::kSoftening), state.encode());
}

void Campaign::saved() {
  unsaved_findings_.clear();
  unsaved_entries_.clear();
}

}  // namespace nnfuzz
