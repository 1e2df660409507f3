#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "target.h"

// A message with no schema: a field that parses as a message is taken for one.
namespace weft::fuzz {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

/// A name, or a tensor's elements.
std::string mutate_leaf(std::string bytes, Dice& dice) {
  if (find_operator(bytes) != nullptr) return std::string(dice.pick(catalogue()).name);
  if (bytes.empty() || bytes.size() % sizeof(float) != 0) return mutate_bytes(bytes);
  const auto overwrite = [&](auto element) {
    std::memcpy(&bytes[dice.below(bytes.size() / sizeof element) * sizeof element], &element, sizeof element);
  };
  bytes.size() % sizeof(Index) == 0 && !dice.one_in(4) ? overwrite(dice.integer())
                                                       : overwrite(static_cast<float>(dice.number()));
  return bytes;
}

/// Longer fields hold more, so they are chosen more often.
int choose_field(const UnknownFieldSet& fields, Dice& dice) {
  std::vector<int> chances;
  for (int place = 0; place < fields.field_count(); ++place) {
    const UnknownField& field = fields.field(place);
    const std::size_t size = field.type() == UnknownField::TYPE_LENGTH_DELIMITED ? field.length_delimited().size() : 32;
    chances.insert(chances.end(), 1 + (std::min<std::size_t>(size, 256) / 8), place);
  }
  return dice.pick(chances);
}

}  // namespace

std::string mutate_protobuf(const std::string& message, Dice& dice) {
  UnknownFieldSet fields;
  if (!fields.ParseFromString(message) || fields.empty()) return mutate_leaf(message, dice);
  const int place = choose_field(fields, dice);
  UnknownField& field = *fields.mutable_field(place);
  if (dice.one_in(24)) {
    fields.DeleteSubrange(place, 1);
  } else if (dice.one_in(24)) {
    fields.AddField(UnknownField(field));
  } else if (field.type() == UnknownField::TYPE_VARINT) {
    field.set_varint(dice.one_in(4) ? dice.below(28) : dice.integer());
  } else if (field.type() == UnknownField::TYPE_FIXED32) {
    field.set_fixed32(std::bit_cast<std::uint32_t>(static_cast<float>(dice.number())));
  } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
    field.set_length_delimited(mutate_protobuf(field.length_delimited(), dice));
  }
  std::string changed;
  fields.SerializeToString(&changed);
  return changed;
}

}  // namespace weft::fuzz
