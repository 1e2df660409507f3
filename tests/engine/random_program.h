#pragma once

#include <cstdlib>

#include "engine/devices.h"
#include "engine/dice.h"
#include "ir/primitive.h"
#include "tensor/primitives.h"
#include "weft/autograd.h"
#include "weft/compile.h"
#include "weft/random.h"

namespace weft::random_programs {

using namespace primitive;
using enum Function;

/// A random network that is the same on every run, with a training step. It mixes layers that treat rows apart with
/// statistics and views across them, so that tiles, stages and whole arrays all meet.
class RandomProgram {
 public:
  RandomProgram(std::uint64_t number, DType type) : number_(number), type_(type), data_(number + 1) {
    Dice dice(number);
    Shape shape{dice.among<Index>({1, 3, 5, 8, 13, 16, 31, 50, 67, 130, 257})};
    const int rank = dice.among({2, 2, 3, 4, 4, 5});
    const Index most = dice.one_in(4) && rank == 2 ? 300 : 48 / (rank * rank / 2);
    for (int axis = 1; axis < rank; ++axis) shape.push_back(dice.between(1, most + 2));
    // Now and then, rows so long that one tile outgrows the cache.
    if (rank > 2 && shape[0] <= 31 && dice.one_in(4))
      shape[rank - 1] = 3000 * shape.back() / shape.from(1).elements() + 1;
    input_ = data_.strided_values(shape, type);
    const ShapeScope scope;
    loss(scope.placeholder(shape, type));
  }

  const Tensor& input() const { return input_; }
  const std::vector<Tensor>& weights() const { return weights_; }

  std::vector<Tensor> step(const Tensor& x) {
    const auto [total, last] = loss(x);
    std::vector<Tensor> results{total, last};
    const std::vector<Tensor> gradients = gradients_of(total, weights_);
    const NoGradients scope;
    for (std::size_t number = 0; number < weights_.size(); ++number) {
      if (!gradients[number].defined()) continue;
      require_finite(gradients[number], "gradient");
      results.push_back(gradients[number]);
    }
    for (std::size_t number = 0; number < weights_.size(); ++number) {
      const Tensor& weight = weights_[number];
      if (gradients[number].defined())
        weight.assign(map(multiply_add, map(tanh, gradients[number]), scalar(-0.01, weight), weight));
    }
    return results;
  }

  std::pair<Tensor, Tensor> loss(const Tensor& x) {
    Dice dice(number_ + 2);
    next_weight_ = 0;
    std::vector<Tensor> made{product(x, dice)};
    for (Index count = dice.between(2, 9); count > 0; --count) made.push_back(next(made, dice));
    const Tensor weighted = map(multiply, made.back(), weight(made.back().shape().from(1)));
    return {mean(map(sin, weighted), all_axes(weighted.rank())), made.back()};
  }

 private:
  Tensor weight(const Shape& shape) {
    if (next_weight_ == weights_.size()) {
      std::vector<double> values(shape.elements());
      for (double& value : values) value = static_cast<double>(data_.between(-4096, 4096)) / 4096;
      const Tensor made = type_ == DType::float64 ? Tensor::from_values(values, shape)
                                                  : Tensor::from_vector({values.begin(), values.end()}, shape);
      weights_.push_back(made.requires_gradients());
    }
    return weights_[next_weight_++];
  }

  static Tensor scaled(const Tensor& x, double factor) { return map(multiply, x, scalar(factor, x)); }

  static Tensor mean(const Tensor& x, AxisSet axes) {
    const Tensor total = reduce(Reduction::sum, x, axes);
    return scaled(total, static_cast<double>(total.elements()) / static_cast<double>(x.elements()));
  }

  static Shape some_axes_of(Shape shape, Dice& dice) {
    for (Index& size : shape) size = dice.one_in(2) ? 1 : size;
    return shape;
  }

  static ir::Window window_in(const Shape& shape, Dice& dice) {
    ir::Window window;
    for (const Index size : shape.from(2)) {
      window.size.push_back(dice.between(1, std::min<Index>(size, 3)));
      window.dilation.push_back(2 * window.size.back() <= size ? dice.between(1, 2) : 1);
      window.stride.push_back(dice.among<Index>({1, 1, 2, window.size.back()}));
    }
    return window;
  }

  Tensor product(const Tensor& x, Dice& dice) {
    const Shape& shape = x.shape();
    Tensor y;
    Shape bias;
    if (x.rank() > 2 && !dice.one_in(4)) {
      const ir::Window window = window_in(shape, dice);
      const Index groups = dice.among<Index>({1, 1, shape[1], shape[1] % 2 == 0 ? 2 : 1});
      Shape filters = window.size;
      filters.insert(0, shape[1] / groups);
      filters.insert(0, groups * dice.between(1, std::max<Index>(20 / groups, 1)));
      y = convolve("conv", x, weight(filters), window.stride, window.dilation, groups);
      bias = Shape::filled(x.rank() - 1, 1);
      bias[0] = filters[0];
    } else {
      const Index width = dice.between(1, x.rank() == 2 && dice.one_in(3) ? 300 : 21);
      const std::string lead = std::string("abcd").substr(0, x.rank() - 1);
      const bool flipped = dice.one_in(2);
      y = contract("dense", x, lead + "i", weight(flipped ? Shape{shape.back(), width} : Shape{width, shape.back()}),
                   flipped ? "io" : "oi", lead + "o");
      bias = {width};
    }
    if (!dice.one_in(3)) y = map(add, y, weight(bias));
    if (dice.one_in(2)) y = map(relu, y);
    return dice.one_in(2) ? y : scaled(y, 0.3);
  }

  /// Products, scans and scatters, of numbers from −1 to 1.
  static Tensor folded(const Tensor& x, int axis, Dice& dice) {
    const Index size = x.size(axis);
    const Tensor small = scaled(x, 1 / static_cast<double>(size));
    const Tensor near_one = map(add, small, scalar(1, x));
    switch (dice.below(4)) {
      case 0: return map(multiply, x, reduce(Reduction::product, near_one, axis_bit(axis)));
      case 1: return scan(Reduction::sum, small, axis, dice.one_in(2));
      case 2: return map(multiply, x, scan(Reduction::product, near_one, axis, dice.one_in(2)));
      default: {
        const Tensor places = map(Function::remainder, Tensor::arange(size), Tensor::from_scalar(3, {}, DType::int64));
        const Tensor totals = scatter(dice.among({Reduction::sum, Reduction::product}), near_one, places, axis, 3);
        return map(multiply, x, gather(map(atan, totals), places, axis));
      }
    }
  }

  Tensor next(const std::vector<Tensor>& made, Dice& dice) {
    const Tensor& x = made.back();
    const Shape& shape = x.shape();
    const int axis = dice.one_in(6) ? 0 : static_cast<int>(dice.between(1, x.rank() - 1));
    if (number_ % 4 == 3 && dice.one_in(2)) return folded(map(tanh, x), axis, dice);
    switch (dice.below(18)) {
      case 0:
      case 1: return product(map(tanh, x), dice);
      case 2: return map(dice.among({gelu, sigmoid, tanh, cos, erf, relu, negate}), x);
      case 3: return map(dice.among({add, subtract, multiply, maximum}), x, weight(some_axes_of(shape, dice)));
      case 4: {
        const auto twin = std::ranges::find(made, shape, &Tensor::shape);
        return map(multiply_add, map(sigmoid, x), *twin, x);
      }
      case 5: {
        const AxisSet axes = dice.one_in(2) ? all_axes(x.rank()) & ~axis_bit(1) : dice.between(1, all_axes(x.rank()));
        const Tensor centre = mean(x, axes);
        return map(divide_by_root, map(subtract, x, centre),
                   map(add, mean(map(squared_difference, x, centre), axes), scalar(0.1, x)), scalar(0, x));
      }
      case 6:
        return map(subtract, x,
                   scaled(reduce(dice.among({Reduction::maximum, Reduction::minimum}), x, axis_bit(axis)), 0.5));
      case 7:
      case 8: {
        if (x.rank() == 2) return product(map(sin, x), dice);
        const ir::Window window = window_in(shape, dice);
        return pool("pool", dice.among({Reduction::maximum, Reduction::maximum, Reduction::sum}), x, window.size,
                    window.stride, window.dilation);
      }
      case 9: return x.rank() > 2 && dice.one_in(2) ? x.reshape({shape[0], -1}) : x.transpose(axis, -1);
      case 10: return x.slice(axis, dice.below(shape[axis]), shape[axis], dice.between(1, 2));
      case 11: {
        Shape before = Shape::filled(x.rank(), 0);
        Shape after = before;
        before[axis] = dice.between(0, 2);
        after[axis] = 1;
        return pad(x, before, after, 0.25);
      }
      case 12: return concatenate(std::array{x, map(sin, x.slice(axis, 0, 2))}, axis);
      case 13: {
        std::vector<Index> indices(dice.one_in(2) ? shape[axis] : dice.between(1, 9));
        for (Index& index : indices) index = dice.below(shape[axis]);
        return gather(x, Tensor::from_values(indices, {indices.size()}), axis);
      }
      case 14:
      case 15:
      case 16: {
        // Batch normalization's shape of work, and the pooling that tends to follow it.
        const Tensor centre = mean(x, all_axes(x.rank()) & ~axis_bit(1));
        Tensor y = map(multiply_add, map(subtract, x, centre), weight(centre.shape()), weight(centre.shape()));
        y = map(dice.among({relu, tanh}), y);
        if (x.rank() == 2) return y;
        const Shape size = window_in(shape, dice).size;
        return pool("pool", Reduction::maximum, y, size, size, Shape::filled(size.rank(), 1));
      }
      default: {
        const Tensor noise = random(some_axes_of(shape, dice), DType::float32);
        return map(select, map(less, noise, scalar(0.8, noise)), x, scaled(x, -0.5));
      }
    }
  }

  std::uint64_t number_;
  DType type_;
  Dice data_;
  Tensor input_;
  std::vector<Tensor> weights_;
  std::size_t next_weight_ = 0;
};

/// All results of two steps, and the weights after them.
inline std::vector<std::vector<double>> outcome(const Device& device, std::uint64_t number, DType type, bool compiled) {
  const DeviceScope scope(device);
  RandomProgram program(number, type);
  const auto eager = [&](const Tensor& x) { return program.step(x); };
  const auto replayed = compile(eager);
  seed(number);
  std::vector<std::vector<double>> all;
  for (int step = 0; step < 2; ++step) {
    for (const Tensor& result : compiled ? replayed(program.input()) : eager(program.input()))
      all.push_back(values_of(result));
  }
  for (const Tensor& weight : program.weights()) all.push_back(values_of(weight));
  return all;
}

/// WEFT_RANDOM_PROGRAMS asks for a longer search.
inline std::uint64_t program_count(std::uint64_t usual) {
  const char* asked = std::getenv("WEFT_RANDOM_PROGRAMS");
  return asked != nullptr ? std::stoull(asked) : usual;
}

}  // namespace weft::random_programs
