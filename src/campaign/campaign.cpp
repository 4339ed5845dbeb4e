#include "campaign/campaign.h"

#include <algorithm>

#include "base/interrupt.h"
#include "campaign/generator_search.h"
#include "campaign/measure.h"
#include "campaign/pace.h"
#include "campaign/random_search.h"

namespace nnfuzz {
namespace {

// A large model's coverage map is slow to write, so its saves are spaced to take a set share.
constexpr double kSavingShare = 0.01;
constexpr double kLeastSaveGap = 1;  // seconds
constexpr double kMostSaveGap = 5;
constexpr double kHistoryGrowth = 1.1;

std::string search_state(size_t index) { return fmt::format("search_{}", index); }

Criteria stored_criteria(const RunStore& store) {
  const std::string profile = store.get(stored::kProfile);
  return {feature_space(store.settings()),
          profile.empty() ? Profile{} : parse_profile(profile, store.folder().path().string())};
}

}  // namespace

Campaign::Campaign(RunStore& store, const Panel& panel, const Generator* generator,
                   WorkerPool& pool)
    : store_(&store),
      settings_(&store.settings()),
      pool_(&pool),
      part_(store.parts().at(0)),
      seeds_(store.seeds()),
      criteria_(stored_criteria(store)),
      covered_(criteria_.space().size()),
      slots_(settings_->round_limit),
      recipes_(settings_->round_limit),
      chunks_(settings_->round_limit / settings_->chunk + 3) {
  std::erase_if(seeds_, [](const Seed& seed) { return !seed.used; });
  broken_.resize(seeds_.size());
  for (const std::string& name : settings_->guides) guides_.push_back(criterion_named(name));
  for (size_t i = 0; i < slots_.size(); ++i) slots_[i].recipe = &recipes_[i];
  for (int i = 0; i < pool.size(); ++i)
    evaluators_.emplace_back(*settings_, seeds_, panel, criteria_);
  choose_searches(generator, warm_up_tries(panel.main));
  restore();
}

void Campaign::choose_searches(const Generator* generator, uint32_t warm_up) {
  const auto add = [&]<typename Kind>(std::unique_ptr<Kind> search) {
    return static_cast<Kind*>(searches_.emplace_back(std::move(search)).get());
  };
  if (generator != nullptr) {
    add(std::make_unique<GeneratorSearch>(*generator, criteria_.space(), covered_));
    return;
  }
  if (!guides_.empty()) {
    corpus_ = add(std::make_unique<CorpusSearch>(seeds_, settings_->mutation.constraint));
  }
  if (settings_->margin) {
    margin_ = add(std::make_unique<MarginSearch>(seeds_, !settings_->against.empty(), warm_up));
  }
  if (searches_.empty()) add(std::make_unique<RandomSearch>(seeds_));
}

uint32_t Campaign::seed_index(int64_t row) const {
  const auto seed = std::ranges::lower_bound(seeds_, row, {}, &Seed::row);
  if (seed == seeds_.end() || seed->row != row) store_->damaged("a seed is missing");
  return seed - seeds_.begin();
}

void Campaign::restore() {
  covered_.unite(store_->get(stored::kCoverage));
  store_->each_entry([&](const CorpusEntry& entry) {
    corpus_hashes_.insert(entry.hash);
    if (entry.parent && corpus_ != nullptr) {
      corpus_->add_parent(seed_index(entry.seed), entry.recipe, entry.distance);
    }
  });
  store_->each_finding([&](const Finding& finding) {
    finding_hashes_.insert(finding.hash);
    if (finding.seed != kNoSeed) mark_broken(seed_index(finding.seed));
  });
  for (size_t i = 0; i < searches_.size() && part_.rounds > 0; ++i) {
    if (!searches_[i]->restore(store_->get(search_state(i)))) {
      store_->damaged("its search does not match its corpus");
    }
  }
}

void Campaign::mark_broken(uint32_t seed) {
  if (broken_[seed]) return;
  broken_[seed] = true;
  ++broken_count_;
  if (margin_ != nullptr) margin_->mark_broken(seed);
}

void Campaign::plan_round() {
  const size_t size = round_size(*settings_, part_.inputs);
  const uint64_t key = split_key(part_.seed, part_.shard, part_.shards, part_.rounds);
  Random random(key);
  for (size_t i = 0; i < size; ++i) slots_[i].key = split_key(key, i);

  shares_.clear();
  chunk_count_ = 0;
  const size_t share = size / searches_.size();
  for (const auto& search : searches_) {
    const size_t first = shares_.size() * share;
    const auto slots =
        std::span(slots_).subspan(first, search == searches_.back() ? size - first : share);
    shares_.push_back(slots);
    search->plan(random, slots);
    for (size_t at = 0; at < slots.size(); at += settings_->chunk) {
      Chunk& chunk = chunks_[chunk_count_++];
      chunk.search = search.get();
      chunk.slots = slots.subspan(at, std::min(settings_->chunk, slots.size() - at));
    }
  }
}

void Campaign::commit_input(const Slot& slot, uint64_t hash, std::span<const Feature> features,
                            Finding* finding) {
  bool adds = settings_->criteria.empty();
  bool guides = false;
  for (const Feature feature : features) {
    if (!covered_.add(feature)) continue;
    adds = true;
    guides = guides || std::ranges::any_of(guides_, [&](Criterion guide) {
               return criteria_.space().belongs(feature, guide);
             });
  }
  const int64_t row = settings_->generated() ? kNoSeed : int64_t{seeds_[slot.seed].row};
  if (finding != nullptr) {
    if (!finding_hashes_.insert(hash)) return;
    finding->hash = hash;
    finding->seed = row;
    finding->found_at = part_.inputs + (&slot - slots_.data()) + 1;
    unsaved_findings_.push_back(std::move(*finding));
    if (row != kNoSeed) mark_broken(slot.seed);
  } else if (adds && corpus_hashes_.insert(hash)) {
    unsaved_entries_.push_back({{hash, row, *slot.recipe, slot.distance}, guides});
    if (guides) corpus_->add_parent(slot.seed, *slot.recipe, slot.distance);
  }
}

void Campaign::commit_round() {
  ++part_.rounds;
  for (Chunk& chunk : std::span(chunks_).first(chunk_count_)) {
    size_t features = 0;
    Finding* finding = chunk.findings.data();
    for (const Chunk::Candidate& candidate : chunk.candidates) {
      const Slot& slot = chunk.slots[candidate.slot];
      commit_input(slot, candidate.hash,
                   std::span(chunk.features).subspan(features, candidate.features_end - features),
                   candidate.finding ? finding++ : nullptr);
      features = candidate.features_end;
      if (coverage_reached()) {
        part_.inputs += &slot - slots_.data() + 1;
        return;
      }
    }
  }
  for (size_t i = 0; i < searches_.size(); ++i) {
    searches_[i]->learn(shares_[i]);
    part_.inputs += shares_[i].size();
  }
}

bool Campaign::coverage_reached() const {
  return part_.budget.coverage &&
         criteria_.space().covered(covered_, Criterion::kNc) >= *part_.budget.coverage - 1e-12;
}

const char* Campaign::reason_to_stop() const {
  if (coverage_reached()) return "coverage";
  if (part_.budget.runs && part_.inputs >= *part_.budget.runs) return "runs";
  if (part_.budget.seconds && part_.seconds >= *part_.budget.seconds) return "time";
  return interrupted() ? "interrupted" : nullptr;
}

HistoryPoint Campaign::snapshot() const {
  HistoryPoint point{part_.inputs, part_.seconds, broken_count_, finding_hashes_.size()};
  for (const std::string& name : settings_->criteria) {
    point.coverage[name] = criteria_.space().covered(covered_, criterion_named(name));
  }
  return point;
}

std::string Campaign::status_line() const {
  const HistoryPoint now = snapshot();
  const Budget& budget = part_.budget;
  const auto inputs = static_cast<double>(now.inputs);
  const double done = std::max(budget.runs ? inputs / static_cast<double>(*budget.runs) : 0,
                               budget.seconds ? now.seconds / *budget.seconds : 0);
  std::string line = fmt::format("{:>4} {:.0f}s  {} ({}/s)  ", percent(std::min(done, 1.0), 0),
                                 now.seconds, counted(now.inputs, "input"),
                                 with_commas(static_cast<size_t>(inputs / now.seconds)));
  line += settings_->generated() ? counted(now.findings, "finding")
                                 : fmt::format("{}/{} seeds broken", now.broken, seeds_.size());
  for (const std::string& name : settings_->criteria) {
    if (settings_->criteria.size() > 2 && name != (settings_->generated() ? "nc" : "kmnc"))
      continue;
    line += fmt::format("  {} {}", name, percent(now.coverage.at(name)));
  }
  return line;
}

void Campaign::save() {
  store_->transaction([&] {
    store_->add(unsaved_findings_);
    store_->add(unsaved_entries_);
    store_->put(stored::kCoverage, covered_.bytes());
    for (size_t i = 0; i < searches_.size(); ++i)
      store_->put(search_state(i), searches_[i]->save());
    store_->put_parts({part_});
  });
  unsaved_findings_.clear();
  unsaved_entries_.clear();
}

void Campaign::run(Console& console) {
  part_.stop = "unfinished";
  part_.threads = pool_->size();
  if (part_.history.empty()) part_.history.push_back(snapshot());
  save();

  const WorkerPool::Task evaluate = [this](int worker, size_t index) {
    evaluators_[worker].evaluate(chunks_[index], covered_);
  };
  const Stopwatch clock;
  const double earlier_seconds = part_.seconds;
  double parallel_seconds = earlier_seconds - part_.serial_seconds;
  const auto tick = [&] {
    part_.seconds = earlier_seconds + clock.seconds();
    part_.serial_seconds = part_.seconds - parallel_seconds;
  };
  Stopwatch since_save;
  double save_gap = kLeastSaveGap;
  const char* reason = reason_to_stop();
  if (reason == nullptr) {
    for (; reason == nullptr; reason = reason_to_stop()) {
      if (since_save.seconds() >= save_gap) {
        const Stopwatch saving;
        save();
        save_gap = std::clamp(saving.seconds() / kSavingShare, kLeastSaveGap, kMostSaveGap);
        since_save = {};
      }
      plan_round();
      const Stopwatch parallel;
      pool_->run(chunk_count_, evaluate);
      parallel_seconds += parallel.seconds();
      commit_round();
      tick();
      const auto last = static_cast<double>(part_.history.back().inputs);
      if (static_cast<double>(part_.inputs) >= last * kHistoryGrowth)
        part_.history.push_back(snapshot());
      if (console.status_due()) console.status(status_line());
    }
    save();
    tick();  // storing is part of the search
    if (part_.history.back().inputs != part_.inputs) part_.history.push_back(snapshot());
  }
  part_.stop = reason;
  store_->put_parts({part_});
}

}  // namespace nnfuzz
