#pragma once

#include "backend/printer/nest.h"
#include "backend/printer/stored_arrays.h"

// Products for one thread, in loops that fill vectors without changing the order of a sum at the compiler's whim.
namespace weft::printer {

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
