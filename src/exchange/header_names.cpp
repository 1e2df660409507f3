#include "exchange/header_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "data/column_names.h"
#include "exchange/header_text.h"

namespace weft {
namespace header {
namespace {

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await"
    " co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int"
    " long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
    " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t "
    "while"
    " xor xor_eq ";

/// Of compilers, C's library, POSIX, Windows and Qt. Those that take arguments, as `min` does, leave a field alone.
constexpr std::string_view lower_case_macros =
    " cdecl emit environ errno far h_errno hyper i386 interface linux math_errhandling mips near pascal s_addr "
    "sa_handler"
    " sa_sigaction sched_priority si_addr si_pid si_status si_uid si_value signals slots small sparc st_atime st_ctime"
    " st_mtime stderr stdin stdout sun unix ";

/// What a namespace at the top cannot be named, as far as a model might be.
constexpr std::string_view global_names =
    " BUFSIZ DEBUG DELETE DOMAIN EOF ERROR FALSE FILE HUGE_VAL IN INFINITY NAN NDEBUG NULL OUT TRUE WIN32 abort abs "
    "access"
    " acos acosh alarm asin asinh atan atan2 atanh bind cbrt ceil clock clone close connect copysign cos cosh daylight "
    "div"
    " dup erf erfc exit exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod fork free frexp gamma hypot "
    "index"
    " isfinite isinf isnan j0 j1 jn kill ldexp lgamma link listen log log10 log1p log2 logb main malloc modf nan nice "
    "open"
    " pause pipe poll posix pow printf puts raise rand random read remainder remove rename rewind rindex rint round "
    "select"
    " send signal signbit significand sin sincos sinh size_t sleep socket sqrt stat std sync system tan tanh tee tgamma"
    " time times timezone tm trunc truncate uint wait write y0 y1 yn ";

bool is_listed(std::string_view list, std::string_view name) {
  return list.find(fmt::format(" {} ", name)) != list.npos;
}
bool is_figure(char letter) { return letter >= '0' && letter <= '9'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }

/// No underscore comes first or twice running, since such names belong to the compiler.
std::string cleaned(std::string_view wish, std::string_view kind) {
  constexpr std::size_t longest = 200;
  std::string name;
  for (const char letter : wish.substr(0, longest)) {
    if (is_figure(letter) || is_small(letter) || (letter >= 'A' && letter <= 'Z')) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return std::string(kind);
  return is_figure(name.front()) ? fmt::format("{}_{}", kind, name) : name;
}

bool is_reserved(std::string_view name) { return is_listed(keywords, name) || is_listed(lower_case_macros, name); }

bool looks_like_macro(std::string_view name) {
  constexpr std::array starts{"FP_", "L_", "M_", "P_", "PRI", "SCN", "SYS_"};
  return std::ranges::none_of(name, is_small) ||
         std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

std::string literal_of(std::string_view text) {
  // MSVC takes 16,380 characters between two quotes.
  constexpr std::size_t piece = 2000;
  std::string literal = "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > 0 && at % piece == 0) literal += "\" \"";
    const auto byte = static_cast<unsigned char>(text[at]);
    // Two question marks start a trigraph.
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain ? std::string(1, text[at]) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string Identifiers::take(std::string_view wish, std::string_view kind) {
  std::string stem = cleaned(wish, kind);
  if (looks_like_macro(stem)) stem = folded(stem);
  std::string name = is_reserved(stem) ? stem + '_' : stem;
  for (int number = 2; !taken_.insert(name).second; ++number) name = fmt::format("{}_{}", stem, number);
  return name;
}

}  // namespace header

std::string header_namespace(std::string_view stem) {
  const std::string name = header::cleaned(stem, "model");
  return header::is_reserved(name) || header::is_listed(header::global_names, name) ? name + "_model" : name;
}

}  // namespace weft
