// As much of CUDA C as printed kernels use, for the host's compiler. Like NVRTC, it has no standard headers.

struct Simulated {
  struct { unsigned x; } block, thread;
  void (*barrier)();
  void (*call)(const unsigned long long* arguments);
  unsigned most_threads, parameters;
  unsigned long long pointers;
  char *shared, *shared_end;
};
extern "C" Simulated simulated;
extern "C" __attribute__((weak)) char __start_shared[], __stop_shared[];

#define __global__
#define __device__
#define __shared__ static __attribute__((section("shared")))
// Ends the declaration that it stands in, to note the bound, and begins it again.
#define __launch_bounds__(threads) unused(); constexpr unsigned most_threads = threads; extern "C" void
#define blockIdx simulated.block
#define threadIdx simulated.thread

static inline void __syncthreads() { simulated.barrier(); }
template <class Integer, class Value>
static Integer atomicMin(Integer* place, Value value) {
  const Integer old = *place;
  if (Integer(value) < old) *place = value;
  return old;
}
static inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
static inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
static inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
static inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
static inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
static inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

#define UNARY(name) \
  static inline float name(float x) { return __builtin_##name##f(x); } \
  static inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name) \
  static inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  static inline double name(double x, double y) { return __builtin_##name(x, y); }
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(round) UNARY(sqrt) UNARY(erf) UNARY(erfc)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
BINARY(pow) BINARY(fmod) BINARY(atan2) BINARY(fmin) BINARY(fmax) BINARY(copysign)
#undef UNARY
#undef BINARY
static inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
static inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
template <class Number> static Number min(Number a, Number b) { return b < a ? b : a; }
template <class Number> static Number max(Number a, Number b) { return a < b ? b : a; }

template <class Parameter> constexpr unsigned long long is_pointer = 0;
template <class Element> constexpr unsigned long long is_pointer<Element*> = 1;

template <auto kernel>
struct Entry;
template <class... Parameters, void (*kernel)(Parameters...)>
struct Entry<kernel> {
  static_assert(((sizeof(Parameters) == 8) && ...), "a launch passes only pointers and 64-bit numbers");
  Entry(Parameters... arguments) { kernel(arguments...); }
  // Braces take their entries in order.
  static void call(const unsigned long long* arguments) { Entry{(Parameters)*arguments++...}; }
  static constexpr Simulated exports(unsigned threads) {
    unsigned long long pointers = 0, bit = 1;
    ((pointers |= bit * is_pointer<Parameters>, bit *= 2), ...);
    return {{}, {}, nullptr, call, threads, sizeof...(Parameters), pointers, __start_shared, __stop_shared};
  }
};
