#include "stats/distributions.h"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace nnfuzz {

double student_quantile(double risk, uint64_t degrees) {
  return quantile(complement(boost::math::students_t(static_cast<double>(degrees)), risk));
}

double sign_test(uint64_t gains, uint64_t losses) {
  return cdf(boost::math::binomial(static_cast<double>(gains + losses), 0.5), losses);
}

}  // namespace nnfuzz
