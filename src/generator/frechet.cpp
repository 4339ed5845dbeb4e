// Apart from the other measures, since Eigen is slow to compile.
#include <Eigen/Eigenvalues>

#include "generator/measures.h"

namespace nnfuzz {
namespace {

struct Gaussian {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

Gaussian fit_gaussian(std::span<const float> values, size_t width) {
  const auto count = static_cast<Eigen::Index>(values.size() / width);
  Eigen::MatrixXd columns =
      Eigen::MatrixXf::Map(values.data(), static_cast<Eigen::Index>(width), count).cast<double>();
  const Eigen::VectorXd mean = columns.rowwise().mean();
  columns.colwise() -= mean;
  return {mean, columns * columns.transpose() / (count - 1)};
}

}  // namespace

std::optional<double> frechet_distance(std::span<const float> a, std::span<const float> b,
                                       size_t width) {
  if (std::min(a.size(), b.size()) < 2 * width) return std::nullopt;
  const Gaussian p = fit_gaussian(a, width);
  const Gaussian q = fit_gaussian(b, width);
  // With P = F F', the product P Q has the eigenvalues of F' Q F, which is symmetric.
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(p.covariance);
  const Eigen::MatrixXd factor =
      solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
  const Eigen::MatrixXd half = q.covariance * factor;
  solver.compute(Eigen::MatrixXd(factor.transpose() * half), Eigen::EigenvaluesOnly);
  const double overlap = solver.eigenvalues().cwiseMax(0).cwiseSqrt().sum();
  return std::max(0.0, (p.mean - q.mean).squaredNorm() + p.covariance.trace() +
                           q.covariance.trace() - 2 * overlap);
}

}  // namespace nnfuzz
