#include "backend/opencl/clblast.h"

#include <algorithm>
#include <limits>

#include "core/platform.h"
#include "core/system.h"

namespace weft::opencl {
namespace {

// From clblast_c.h.
enum : int { row_major = 101, as_stored = 111, transposed = 112 };

template <class T>
struct Routines {
  using Size = std::size_t;
  int (*one)(int layout, int a_form, int b_form, Size m, Size n, Size k, T alpha, cl_mem a, Size a_offset,
             Size a_leading, cl_mem b, Size b_offset, Size b_leading, T beta, cl_mem c, Size c_offset, Size c_leading,
             cl_command_queue* queue, cl_event* event);
  int (*batched)(int layout, int a_form, int b_form, Size m, Size n, Size k, T alpha, cl_mem a, Size a_offset,
                 Size a_leading, Size a_stride, cl_mem b, Size b_offset, Size b_leading, Size b_stride, T beta,
                 cl_mem c, Size c_offset, Size c_leading, Size c_stride, Size batch, cl_command_queue* queue,
                 cl_event* event);
};

template <class T>
class Product final : public gpu::LibraryCall {
 public:
  Product(const SharedLibrary& library, Queue& queue, const gpu::MatrixProduct& product)
      : queue_(queue), product_(product) {
    const std::string name = sizeof(T) == 4 ? "CLBlastSgemm" : "CLBlastDgemm";
    library.find(name.c_str(), routines_.one);
    library.find((name + "StridedBatched").c_str(), routines_.batched);
  }

  std::size_t workspace_bytes() const override { return 0; }

  void run(std::byte* first, std::byte* second, std::byte* result, std::byte* /*workspace*/) override {
    const auto& [type, batch, rows, columns, terms, a, b, c] = product_;
    const auto [a_buffer, a_bytes] = queue_.place_of(first);
    const auto [b_buffer, b_bytes] = queue_.place_of(second);
    const auto [c_buffer, c_bytes] = queue_.place_of(result);
    const int a_form = a.transposed ? transposed : as_stored;
    const int b_form = b.transposed ? transposed : as_stored;
    cl_command_queue queue = queue_.get();
    check(batch == 1
              ? routines_.one(row_major, a_form, b_form, rows, columns, terms, 1, a_buffer, a_bytes / sizeof(T),
                              a.leading, b_buffer, b_bytes / sizeof(T), b.leading, 0, c_buffer, c_bytes / sizeof(T),
                              c.leading, &queue, nullptr)
              : routines_.batched(row_major, a_form, b_form, rows, columns, terms, 1, a_buffer, a_bytes / sizeof(T),
                                  a.leading, a.batch_stride, b_buffer, b_bytes / sizeof(T), b.leading, b.batch_stride,
                                  0, c_buffer, c_bytes / sizeof(T), c.leading, c.batch_stride, batch, &queue, nullptr),
          "matrix product in CLBlast");
    queue_.note_work();
  }

 private:
  Routines<T> routines_{};
  Queue& queue_;
  gpu::MatrixProduct product_;
};

}  // namespace

std::unique_ptr<gpu::LibraryCall> prepare_with_clblast(Queue& queue, const gpu::MatrixProduct& product) {
  static const SharedLibrary library =
      is_windows ? SharedLibrary({"clblast.dll"}) : SharedLibrary({"libclblast.so.1", "libclblast.so"});
  // No offset can pass the memory that is in use, and the product's own arrays may come on top.
  const auto& [type, batch, rows, columns, terms, a, b, c] = product;
  const auto in_use = static_cast<Index>(queue.allocated_bytes() / size_of(type));
  const Index reach = in_use + batch * (rows * terms + terms * columns + rows * columns);
  if (!library || reach > std::numeric_limits<int>::max() / 2) return nullptr;
  if (type == DType::float32) return std::make_unique<Product<float>>(library, queue, product);
  return std::make_unique<Product<double>>(library, queue, product);
}

}  // namespace weft::opencl
