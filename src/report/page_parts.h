// What the pages are made from. Private to this folder.
#pragma once

#include "report/pages.h"

namespace nnfuzz {

// A finding to show. A sweep's is read whole only when it is shown, since its masks are large.
struct Example {
  Finding finding;
  std::optional<int64_t> id;  // if it came from RunStore::each_finding_briefly

  Finding whole(const RunStore& store) const { return id ? store.finding(*id) : finding; }
};

// The findings to show, in the order in which a page takes them while it has room: a search's
// showcase; or the mildest failures of a sweep's weakest conditions and classes, each of another
// image while there are any.
std::vector<Example> examples(const RunStore& store, const Summary& summary);

// The numbers behind the charts and tables, beyond those of the summary. Their size is bounded
// whatever the number of findings, classes or merged runs.
Json html_figures(const RunStore& store, const Summary& summary);

// {"cards", "shrunk"}, as text: as many of the findings as fit in `room` bytes. A card also holds
// the minimised form of its finding, if the run has one.
std::string html_gallery(const RunStore& store, const std::vector<Example>& shown, size_t room,
                         WorkerPool& pool, const Deadline& deadline);

// The headroom in words, and the images that drive the furthest layers.
Json html_headroom(const RunStore& store, const Summary& summary);

// The class's name, cut short if it is of absurd length.
std::string shown_class(const RunSettings& settings, int32_t label);

}  // namespace nnfuzz
