#pragma once

#include <vector>

namespace weft::studio {

/// The training loss over a whole run, in at most 1,000 points. Each is the mean over the rows since the one before.
struct LossCurve {
  struct Point {
    double epoch = 0;
    double loss = 0;
    double rows = 0;

    void absorb(const Point& later) {
      loss = ((loss * rows) + (later.loss * later.rows)) / (rows + later.rows);
      rows += later.rows;
      epoch = later.epoch;
    }
  };

  void add(const Point& point) {
    constexpr std::size_t most_points = 1000;
    if (!points.empty() && points.back().rows < least_rows) return points.back().absorb(point);
    if (points.size() == most_points) {
      for (std::size_t pair = 0; pair < most_points / 2; ++pair) {
        points[2 * pair].absorb(points[(2 * pair) + 1]);
        points[pair] = points[2 * pair];
      }
      points.resize(most_points / 2);
      least_rows = points.front().rows;
    }
    points.push_back(point);
  }

  std::vector<Point> points;
  /// How many rows a point takes before the next begins.
  double least_rows = 0;
};

}  // namespace weft::studio
