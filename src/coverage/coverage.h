// What a set of inputs covers, by every criterion of a space.
#pragma once

#include "coverage/covariances.h"
#include "coverage/space.h"

namespace nnfuzz {

struct Coverage {
  // Of no inputs.
  explicit Coverage(FeatureSpace measured)
      : space(std::move(measured)),
        map(space.size()),
        covariances(space.has(Criterion::kNlc) ? space.layer_sizes() : std::vector<int>()) {}

  // Over all layers or in one. It is a share, except for NLC.
  double level(const std::string& name, std::optional<size_t> layer = std::nullopt) const {
    return name == kNlc ? covariances.nlc(layer) : space.covered(map, criterion_named(name), layer);
  }

  FeatureSpace space;
  CoverageMap map;
  Covariances covariances;
};

}  // namespace nnfuzz
