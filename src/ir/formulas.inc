// The functions that are formulas over the basic ones, each written once for any value type V.
// A back end includes this file after defining WEFT_FORMULA and, on its V, the basic functions, `number(like, value)`,
// `smallest_normal(like)` and `at_least(x, limit)`. A predicate may have a type of its own, which `select` takes and
// `as_number` makes 0 or 1.
// There is no include guard, because each instruction set compiles its own copy.

template <class V>
WEFT_FORMULA V relu(V x) {
  return at_least(x, 0);
}

template <class V>
WEFT_FORMULA V relu_gradient(V upstream, V result) {
  const V zero = number(result, 0);
  return select(less_equal(result, zero), zero, upstream);
}

template <class V>
WEFT_FORMULA V sign(V x) {
  const V zero = number(x, 0);
  return subtract(as_number(less(zero, x)), as_number(less(x, zero)));
}

template <class V>
WEFT_FORMULA V squared_difference(V a, V b) {
  const V difference = subtract(a, b);
  return multiply(difference, difference);
}

template <class V>
WEFT_FORMULA V ordinal(V index, V size) {
  const V zero = number(index, 0);
  // By multiplying, since compilers turn a choice between integers into a branch.
  const V position = multiply_add(as_number(less(index, zero)), size, index);
  return multiply(as_number(less(position, size)), at_least(add(position, number(index, 1)), 0));
}

template <class V>
WEFT_FORMULA auto is_finite(V x) {
  return equal(subtract(x, x), number(x, 0));
}

template <class V>
WEFT_FORMULA V sigmoid(V x) {
  const V one = number(x, 1);
  return divide(one, add(one, exp(negate(x))));
}

template <class V>
WEFT_FORMULA V sigmoid_gradient(V upstream, V result) {
  return multiply(upstream, multiply(result, subtract(number(result, 1), result)));
}

template <class V>
WEFT_FORMULA V tanh_gradient(V upstream, V result) {
  return multiply(upstream, multiply_add(negate(result), result, number(result, 1)));
}

template <class V>
WEFT_FORMULA V normal_distribution(V x) {
  const V half = number(x, 0.5);
  return multiply_add(erf(multiply(x, number(x, 0.70710678118654752440))), half, half);
}

template <class V>
WEFT_FORMULA V gelu(V x) {
  return multiply(x, normal_distribution(x));
}

template <class V>
WEFT_FORMULA V gelu_gradient(V upstream, V x) {
  const V bell = exp(multiply(multiply(x, x), number(x, -0.5)));
  const V scaled = multiply(x, number(x, 0.39894228040143267794));  // 1 / √(2π)
  return multiply(upstream, multiply_add(scaled, bell, normal_distribution(x)));
}

template <class V>
WEFT_FORMULA V moving_average(V average, V x, V rate) {
  const V moved = multiply_add(rate, x, multiply(subtract(number(x, 1), rate), average));
  // An average of zeros decays into subnormal numbers and sticks there, and those are slow on many processors.
  return select(less(abs(moved), smallest_normal(x)), number(x, 0), moved);
}

template <class V>
WEFT_FORMULA V moving_square_average(V average, V x, V rate) {
  return moving_average(average, multiply(x, x), rate);
}

template <class V>
WEFT_FORMULA V divide_by_root(V a, V b, V epsilon) {
  return divide(a, add(sqrt(b), epsilon));
}
