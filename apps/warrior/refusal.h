#pragma once

#include <exception>

#include "warrior/warrior.h"

namespace weft::warrior {

/// What a call throws when its arguments are wrong. The interface has room for a number, but not for a message.
struct Refusal : std::exception {
  explicit Refusal(WarriorError why) : reason(why) {}
  WarriorError reason;
};

inline void require(bool holds, WarriorError reason = WARRIOR_BAD_ARGUMENT) {
  if (!holds) throw Refusal(reason);
}

}  // namespace weft::warrior
