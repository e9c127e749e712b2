#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "clips/clip.h"

namespace kinetok {

/// Coordinates that can express any frame of one clip, whatever a model has seen, and that change smoothly with time.
/// Corrections are made in them. One thread at a time.
class Chart {
 public:
  virtual ~Chart() = default;

  /// For each coordinate, roughly how far one unit of it moves the points. 0 if this clip cannot move that way.
  virtual std::vector<double> weights() const = 0;
  /// The coordinates that share no direction of a learned basis with others.
  virtual std::vector<int64_t> independent() const { return {}; }
  /// Orthonormal directions, [count, coordinates], that take the place of a learned basis.
  virtual const Array<float>* directions() const { return nullptr; }

  /// As a share of the bound. Coarser steps would suit only calm clips, saving few bits and adding much mean error.
  virtual double coarsest_step() const { return 1e6; }

  /// How much farther the points of `clip` may be off once its values are written as text.
  virtual double rounding(const Clip& /*clip*/) const { return 0; }

  /// [frames, coordinates]
  virtual Array<double> measure(const Clip& clip) = 0;
  /// The inverse. `like` gives all but the values.
  virtual Clip rebuild(const Array<double>& coordinates, Clip like) = 0;

  /// The points whose distances `--max_error` bounds, `point_width` values each, in the metric's unit.
  virtual void points(std::span<const double> coordinates, std::vector<double>& out) = 0;
  virtual int64_t point_width() const = 0;
};

/// How `--max_error` corrects one kind of clip.
struct Corrections {
  /// `reference` is a usual feature frame. The chart must not outlive this.
  std::function<std::unique_ptr<Chart>(const Framing& framing, std::span<const float> reference)> chart;
  /// Why distances in the metric's unit cannot be promised; empty if they can.
  std::string refusal;
  bool unit_given = false;  // by the user, for every clip
};

/// The values of an array or a mesh as they are, less an origin.
class ValueChart : public Chart {
 public:
  ValueChart(std::span<const float> origin, int64_t point_width, double unit, const Array<float>* directions = nullptr)
      : origin_(origin.begin(), origin.end()), point_width_(point_width), unit_(unit), directions_(directions) {}

  std::vector<double> weights() const override;
  const Array<float>* directions() const override { return directions_; }
  Array<double> measure(const Clip& clip) override;
  Clip rebuild(const Array<double>& coordinates, Clip like) override;
  void points(std::span<const double> coordinates, std::vector<double>& out) override;
  int64_t point_width() const override { return point_width_; }

 private:
  std::vector<double> origin_;
  int64_t point_width_;
  double unit_;
  const Array<float>* directions_;
};

}  // namespace kinetok
