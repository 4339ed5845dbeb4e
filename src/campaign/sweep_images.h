// The images of a sweep, in its order: from DATA at their first visit, a block at a time, and from
// the run after that. Only those of the present round have pixels, unless the set is small. So
// memory does not grow with the data.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>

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
  Seed seed;                       // see SweepImages::unpack for its pixels
  std::string packed;              // empty for a small image, and for one of an older run
  decltype(Photo::framed) framed;  // for its clean input
  // Until this is ready, only the worker that has the clean input may touch more than the pixels.
  // It is not valid for an image that was stored.
  std::shared_future<void> surveyed;
  std::promise<void> survey;
  std::mutex unpacking;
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
  // The most that a round may have, so that its images take little memory.
  uint64_t most_inputs(size_t workers) const;
  // Both are null for an image that cannot be read. The caller fills in what the models say.
  std::shared_ptr<SweptImage> first_visit(size_t index);
  std::shared_ptr<SweptImage> later_visit(size_t index);

  // The round's images that came without pixels, which any thread may give them.
  size_t to_unpack() const { return to_unpack_.size(); }
  void unpack(size_t place) const { unpack(*to_unpack_[place]); }
  // Returns once the image has them.
  void unpack(SweptImage& image) const;
  void end_round();

  size_t unsaved_bytes() const { return unsaved_bytes_; }
  void save(RunStore& store) const;
  void saved();

 private:
  using ByRow = std::map<uint32_t, std::shared_ptr<SweptImage>>;

  void read_block(size_t index);

  const RunStore* store_;
  OpenData open_;
  std::unique_ptr<DataReader> reader_;
  std::vector<SweptRow> order_;
  bool keeps_all_;  // with their pixels, since they are few
  Samples block_;
  size_t block_end_ = 0;  // in the order
  ByRow held_;            // those of the round, or all
  std::vector<SweptImage*> to_unpack_;
  std::vector<SweptImage*> met_;  // for the first time, in this round
  ByRow unsaved_;
  size_t unsaved_bytes_ = 0;
};

}  // namespace nnfuzz
