// Outputs of one shape can often be read in several ways. A task lists them all, each as a Head,
// and this puts them in order. Where images are at hand, advice/reading_choice.h decides.
#pragma once

#include "task/head.h"

namespace nnfuzz {

using Readings = std::vector<std::unique_ptr<Head>>;

// Whether the reading has the name and all the words of `decode`.
bool is_allowed_by(const std::string& decode, const Reading& reading);

// The likeliest that --decode allows, with the rest as its rivals. It goes by the outputs for the
// made-up image, then by what is usual, then by the order given. Throws InputError if --decode
// allows none, or if only the user or images could choose.
std::unique_ptr<Head> likeliest_reading(Readings readings, const HeadClues& clues);

// What is left to do about a head that nnfuzz cannot read.
inline constexpr std::string_view kOwnHead =
    "export it with decoded boxes, or decode them in a few lines of Python (docs/heads.md)";

}  // namespace nnfuzz
