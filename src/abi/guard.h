#pragma once

#include <cfenv>
#include <cstdint>
#include <exception>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

// What stands between a host's call and the engine.
namespace weft::abi {

/// While one lives, the thread rounds to nearest, keeps subnormal numbers and traps on nothing, whatever the host
/// chose.
class StandardArithmetic {
 public:
  StandardArithmetic() noexcept : is_changed_(!is_in_force()) {
    if (!is_changed_) return;
    host_vector_state_ = exchange_vector_state(standard_vector_modes);
    std::fegetenv(&host_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardArithmetic() {
    if (!is_changed_) return;
    std::fesetenv(&host_);
    exchange_vector_state(host_vector_state_);
  }
  StandardArithmetic(const StandardArithmetic&) = delete;
  StandardArithmetic& operator=(const StandardArithmetic&) = delete;

 private:
  static constexpr unsigned vector_modes = 0xFFC0, standard_vector_modes = 0x1F80;

  /// MinGW's `fesetenv` neither resets nor restores it.
  static unsigned exchange_vector_state(unsigned state) noexcept {
#if defined(__x86_64__)
    const unsigned before = _mm_getcsr();
    _mm_setcsr(state);
    return before;
#else
    return state;
#endif
  }

  /// On x86, saving and restoring the environment takes longer than a small network does.
  static bool is_in_force() noexcept {
#if defined(__x86_64__)
    constexpr unsigned x87_modes = 0x0C3F, standard_x87_modes = 0x003F;
    std::uint16_t x87 = 0;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (_mm_getcsr() & vector_modes) == standard_vector_modes && (x87 & x87_modes) == standard_x87_modes;
#else
    return false;
#endif
  }

  bool is_changed_;
  std::fenv_t host_;
  unsigned host_vector_state_ = 0;
};

/// What `work` returns, in standard arithmetic. If it throws, what `on_failure` returns for the exception.
template <class Work, class OnFailure>
auto guarded(const Work& work, const OnFailure& on_failure) noexcept -> decltype(work()) {
  const StandardArithmetic arithmetic;
  try {
    return work();
  } catch (const std::exception& error) {
    return on_failure(error);
  } catch (...) {
    return on_failure(std::bad_exception());
  }
}

}  // namespace weft::abi
