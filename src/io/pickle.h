#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "io/input_file.h"

// Python's pickle format, as data. A call is recorded, and never made.
namespace weft::pickle {

/// Named as in Python's `pickletools`.
enum class Code : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  short_binunicode = 0x8c,
  empty_set = 0x8f,
  additems = 0x90,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

struct Object {
  enum class Kind : std::uint8_t {
    /// None, a truth, a float or a very long integer.
    other,
    integer,
    text,
    /// A tuple, a list or a set.
    list,
    dict,
    /// `text` is "module.name".
    global,
    /// `text` names the global that would be called with `arguments`.
    call,
    /// Something stored outside the pickle, which `arguments` identify.
    persistent,
  };

  Kind kind = Kind::other;
  std::int64_t number = 0;
  std::string text{};
  const Object* arguments = nullptr;
  /// For a dict, or a call that makes one, keys and values by turns.
  std::vector<const Object*> items{};
};

/// One pickle's objects. They may refer to one another in circles.
struct Contents {
  std::deque<Object> objects;
  const Object* root = nullptr;
};

/// Reads up to the next STOP. `allow` is given each global's name, and throws to refuse it.
Contents read(InputFile& file, const std::function<void(const std::string&)>& allow);

}  // namespace weft::pickle
