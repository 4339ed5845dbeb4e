#include "stats/distributions.h"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/hypergeometric.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <map>

namespace nnfuzz {

double student_quantile(double risk, uint64_t degrees) {
  // A verdict asks for the same few, thousands of times.
  thread_local std::map<std::pair<double, uint64_t>, double> known;
  const auto [entry, added] = known.try_emplace({risk, degrees});
  if (added)
    entry->second =
        quantile(complement(boost::math::students_t(static_cast<double>(degrees)), risk));
  return entry->second;
}

double sign_test(uint64_t gains, uint64_t losses) {
  return cdf(boost::math::binomial(static_cast<double>(gains + losses), 0.5), losses);
}

double fisher_test(uint64_t in_part, uint64_t part, uint64_t events, uint64_t all) {
  if (in_part == 0 || in_part + all <= part + events) return 1;
  return cdf(complement(boost::math::hypergeometric(events, part, all), in_part - 1));
}

}  // namespace nnfuzz
