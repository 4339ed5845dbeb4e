// The images of a sweep, in its order: from DATA at their first visit, a block at a time, and from
// the run after that. So memory does not grow with the data.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>

#include "data/dataset.h"
#include "store/run_store.h"

namespace nnfuzz {

// An image that a sweep is to take.
struct SweptRow {
  uint32_t row = 0;
  int32_t label = kNoLabel;
};

// An image's clean outputs decide what counts in all its inputs, which several workers may share.
struct SweptImage {
  Seed seed;
  decltype(Photo::framed) framed;  // for its clean input
  // Until this is ready, only the worker that has the clean input may touch more than the pixels.
  // It is not valid for an image that was stored.
  std::shared_future<void> surveyed;
  std::promise<void> survey;
};

// To be stored as stored::kOrder.
std::string encode_order(const std::vector<SweptRow>& order);
std::vector<SweptRow> stored_order(const RunStore& store);

// Called at most once, and not for a run that has seen all its images.
using OpenData = std::function<std::unique_ptr<DataReader>()>;

class SweepImages {
 public:
  SweepImages(const RunStore& store, OpenData open);

  size_t count() const { return order_.size(); }
  // Both are null for an image that cannot be read. The caller fills in what the models say.
  std::shared_ptr<SweptImage> first_visit(size_t index);
  std::shared_ptr<SweptImage> later_visit(size_t index) const;

  void save(RunStore& store) const;
  void saved() { unsaved_.clear(); }

 private:
  const RunStore* store_;
  OpenData open_;
  std::unique_ptr<DataReader> reader_;
  std::vector<SweptRow> order_;
  Samples block_;
  size_t block_end_ = 0;  // in the order
  std::map<uint32_t, std::shared_ptr<SweptImage>> unsaved_;
};

}  // namespace nnfuzz
