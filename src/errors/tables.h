// An analysis as CSV files. Classes go by their names, and boxes are in the stored photo's pixels.
#pragma once

#include "errors/analysis.h"

namespace nnfuzz {

std::string mistakes_csv(const Census& census);
// `marks` are a reader's, as the page takes them.
std::string suspects_csv(const Analysis& analysis, const Json& marks);

// The page saves these lines for the suspects that its reader confirms. A classifier's can be given
// to `nnfuzz check --labels`.
inline constexpr const char* kCorrectionsHeader = "row,image,label,was,x1,y1,x2,y2";
std::string correction_line(const Census& census, const Suspect& suspect);

}  // namespace nnfuzz
