#pragma once

#include <fmt/printf.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "warrior.h"

/// The wrapper in Warrior.mqh, with as much of MQL5 as it uses.
namespace mql5 {

struct Array {
  operator double*() { return values.data(); }
  operator const double*() const { return values.data(); }

  std::vector<double> values;
};

using std::string;

inline int ArraySize(const Array& array) { return static_cast<int>(array.values.size()); }
inline double MathMax(double a, double b) { return std::max(a, b); }
inline double MathRound(double x) { return std::round(x); }
inline string StringFormat(const char* format, int number) { return fmt::sprintf(format, number); }
inline long DML_Init(int& error) { return ::DML_Init(&error); }
/// Enough cores for shares of them to differ on any machine.
inline int CPU_GetHardwareConcurrency() { return 12; }

#include <wrapper.inc>

}  // namespace mql5
