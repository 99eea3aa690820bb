// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace hornbeam {

// With n points, the weighted sum of a polynomial of degree below 2n is exactly its integral.
struct Quadrature {
  std::vector<double> points, weights;

  // Points of no weight are added up to a multiple of `padding`.
  Quadrature(std::size_t n, std::size_t padding)
      : points((n + padding - 1) / padding * padding, 0.5), weights(points.size(), 0.0) {
    constexpr double kPi = 3.141592653589793;
    constexpr int kNewtonSteps = 6;  // the first guess has two digits, and each step doubles them
    for (std::size_t i = 0; i < (n + 1) / 2; ++i) {
      // The guess is rounded so that the result does not depend on the platform's cosine.
      double root = std::round(0x1p40 * std::cos(kPi * (i + 0.75) / (n + 0.5))) / 0x1p40, slope = 1;
      for (int step = 0; step < kNewtonSteps; ++step) {
        double legendre = root, previous = 1;
        for (std::size_t degree = 2; degree <= n; ++degree) {
          const double rise = root * legendre - previous;
          previous = legendre;
          legendre = root * legendre + (degree - 1.0) / degree * rise;
        }
        slope = n * (previous - root * legendre) / ((1 - root) * (1 + root));
        root -= legendre / slope;
      }
      points[i] = (1 - root) / 2;
      points[n - 1 - i] = (1 + root) / 2;
      weights[i] = weights[n - 1 - i] = 1 / ((1 - root) * (1 + root) * slope * slope);
    }
  }
};

}  // namespace hornbeam
