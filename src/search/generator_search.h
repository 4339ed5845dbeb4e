// FuzzGAN's Algorithm 1: random noise and class, aimed at a neuron that no finding has activated.
#pragma once

#include "coverage/space.h"
#include "generator/generator.h"
#include "search/search.h"

namespace nnfuzz {

class GeneratorSearch : public Search {
 public:
  // The space includes NC; `covered` is the campaign's own map.
  GeneratorSearch(const Generator& generator, const FeatureSpace& space, const CoverageMap& covered)
      : generator_(&generator), space_(&space), covered_(&covered) {}

  void plan(Random& random, std::span<Slot> slots) override {
    goals_.clear();
    for (uint32_t neuron = 0; neuron < space_->neurons(); ++neuron) {
      if (!covered_->has(space_->first(Criterion::kNc) + neuron)) goals_.push_back(neuron);
    }
    for (Slot& slot : slots) {
      slot.asked = static_cast<int32_t>(random.below(generator_->info().classes));
      slot.choice =
          goals_.empty() ? random.below(space_->neurons()) : goals_[random.below(goals_.size())];
    }
  }

  void make(Mutator& /*mutator*/, std::span<Slot> slots, Pixels images) const override {
    std::vector<Request> requests;
    for (const Slot& slot : slots) requests.emplace_back(slot.key, slot.asked, slot.choice);
    generator_->draw(requests, images);
  }

 private:
  const Generator* generator_;
  const FeatureSpace* space_;
  const CoverageMap* covered_;
  std::vector<uint32_t> goals_;
};

}  // namespace nnfuzz
