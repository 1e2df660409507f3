#pragma once

#include <functional>
#include <limits>
#include <map>

#include "backend/printer/nest.h"
#include "backend/printer/serial.h"

// Products for one thread, in loops that fill vectors without changing the order of a sum at the compiler's whim.
namespace weft::printer {

/// The values of a program's last inputs, and copies of them in other orders.
class StoredArrays {
 public:
  StoredArrays(int input_count, std::vector<Bytes> values);

  /// Null unless the buffer is stored.
  const Bytes* values_of(const Buffer& buffer) const;
  /// The buffer for a copy of some of a stored operand's elements, in order. `find_offsets` is called once for each
  /// `key`, and gives `padding` for a zero.
  int copy_of(const Access& operand, std::vector<Index> key, const std::function<std::vector<Index>()>& find_offsets,
              Plan& plan);

  static constexpr Index padding = std::numeric_limits<Index>::min();

 private:
  int first_binding_;
  std::vector<Bytes> values_;
  std::map<std::vector<Index>, int> copies_;
};

struct ProductForm {
  enum class Kind : std::uint8_t {
    plain,   ///< one sum at a time, which the compiler may take side by side along the batch
    dots,    ///< vectors along the terms
    panels,  ///< vectors along `width` columns, whose factors lie together for each term
  };
  Kind kind = Kind::plain;
  Index width = 0;
  /// Whether each panel is first copied to the second write. Otherwise the second factor is stored as panels.
  bool packs = false;
};

/// Chooses the cheapest form, and orders the factors, the loops and any stored elements for it.
ProductForm arrange_product(Kernel& kernel, Plan& plan, StoredArrays& stored);

void print_product(const Nest& nest, const ProductBody& body, const ProductForm& form);

}  // namespace weft::printer
