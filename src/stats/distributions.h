// The textbook distributions that the estimators need. Only their source includes Boost.Math.
#pragma once

#include <cstdint>

namespace nnfuzz {

// The value that Student's t exceeds with a chance of `risk`.
double student_quantile(double risk, uint64_t degrees);

// The chance of at least `gains` heads in gains + losses tosses of a fair coin.
double sign_test(uint64_t gains, uint64_t losses);

// Fisher's exact test: the chance that a random `part` of `all` trials has at least `in_part` of
// their `events`.
double fisher_test(uint64_t in_part, uint64_t part, uint64_t events, uint64_t all);

}  // namespace nnfuzz
