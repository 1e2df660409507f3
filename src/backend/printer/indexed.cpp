#include "backend/printer/arithmetic.h"
#include "backend/printer/bodies.h"

namespace weft::printer {

void print_body(const Nest& nest, const Share& share, const IndexedBody& body) {
  enum : std::uint8_t { slices, indices, destination };
  Source& source = nest.source();
  const Text buckets = source.number(nest.kernel().threading.buckets);
  const Text turns = nest.turns(LoopRole::batch);
  const Offsets start =
      nest.locate(LoopRole::batch, buckets == "1" ? share.item : fmt::format("({} % {})", share.item, turns));
  const Text size = source.wide_number(body.size);
  const Text stride = source.number(body.stride);
  source.note_reach(static_cast<double>(body.size) * static_cast<double>(std::max<Index>(body.stride, 1)));
  nest.for_each_term("0", "1", [&](const Offsets& term) {
    const Offsets at = plus(start, term);
    const Text index = nest.load(indices, at[indices]);
    source.open("if ({0} < 0 || {0} >= {1})", index, size);
    nest.raise(body.fault);
    if (!body.scatters) nest.store(destination, at[destination], "0");
    source.close();
    if (body.scatters) {
      source.open("else if ((count){} % {} == {} / {})", index, buckets, share.item, turns);
      const Text place = plus(at[destination], times(index, stride));
      const Text sent = nest.load(slices, at[slices]);
      nest.store(destination, place,
                 body.overwrites ? sent
                                 : apply_reduction(source, body.reduction, nest.type_of(destination),
                                                   nest.load(destination, place), sent));
    } else {
      source.open("else");
      nest.store(destination, at[destination], nest.load(slices, plus(at[slices], times(index, stride))));
    }
    source.close();
  });
}

}  // namespace weft::printer
