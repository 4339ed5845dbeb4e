#include "record/blame.h"

#include "record/fields.h"

namespace nnfuzz {
namespace {

void layer_fields(auto& layer, const auto& field) {
  field("tensor", layer.tensor);
  field("snr_db", layer.own_db);
  field("cumulative_snr_db", layer.cumulative_db);
  field("nodes", layer.nodes);
  field("harm", layer.harm);
}

void blame_fields(auto& blame, const auto& field) {
  field("blame", blame.layers);
  field("blame_note", blame.note);
  field("overflow", blame.overflow);
  field("renamed", blame.renamed);
}

}  // namespace

NNFUZZ_STORED(LayerNoise, layer_fields)
NNFUZZ_STORED(Blame, blame_fields)

}  // namespace nnfuzz
