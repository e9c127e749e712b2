#include "report/frechet.h"

#include <Eigen/Eigenvalues>

namespace kinetok {
namespace {

struct Gaussian {
  explicit Gaussian(std::span<const std::vector<double>> vectors) {
    Eigen::MatrixXd columns(vectors.front().size(), vectors.size());
    for (Eigen::Index i = 0; i < columns.cols(); ++i)
      columns.col(i) = Eigen::Map<const Eigen::VectorXd>(vectors[i].data(), columns.rows());
    mean = columns.rowwise().mean();
    columns.colwise() -= mean;
    covariance = columns * columns.transpose() / static_cast<double>(columns.cols() - 1);
  }

  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

/// Of a symmetric matrix, whose eigenvalues only rounding makes negative.
Eigen::MatrixXd square_root(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  const Eigen::MatrixXd scaled = solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
  return scaled * solver.eigenvectors().transpose();
}

}  // namespace

double frechet_distance(std::span<const std::vector<double>> a, std::span<const std::vector<double>> b) {
  const Gaussian first(a);
  const Gaussian second(b);
  const Eigen::MatrixXd root = square_root(first.covariance);
  const Eigen::MatrixXd half = root * second.covariance;
  return std::max(0.0, (first.mean - second.mean).squaredNorm() + first.covariance.trace() + second.covariance.trace() -
                           2 * square_root(half * root).trace());
}

}  // namespace kinetok
