#include "weft/train/ranks.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "core/fail.h"
#include "core/global_symbols.h"
#include "core/system.h"

namespace weft {
namespace {

/// MPI counts elements in an `int`.
constexpr std::size_t most_bytes = std::size_t{1} << 30;

int number_in_environment(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 1 : std::max(std::atoi(text), 1);
}

/// Open MPI 3 to 5, whose handles are the addresses of objects in the library. A call that fails ends all ranks with
/// the library's own message, so no status needs checking.
struct OpenMpi {
  OpenMpi() {
    constexpr const char* file = "libmpi.so.40";
    // Its plug-ins look for its symbols in the program.
    make_symbols_global(file);
    const SharedLibrary library({file});
    if (!library) fail("mpirun started several ranks, but Open MPI's {} cannot be loaded on this machine", file);
    library.find("MPI_Comm_rank", rank_of);
    library.find("MPI_Comm_size", size_of);
    library.find("MPI_Allreduce", reduce_all);
    library.find("MPI_Bcast", broadcast);
    library.find("MPI_Abort", abort);
    library.find("MPI_Finalize", finalize);
    library.find("ompi_mpi_comm_world", world);
    library.find("ompi_mpi_op_sum", sum);
    library.find("ompi_mpi_byte", byte);
    library.find("ompi_mpi_float", float32);
    library.find("ompi_mpi_double", float64);

    int (*start)(int*, char***, int, int*) = nullptr;
    library.find("MPI_Init_thread", start);
    constexpr int from_one_of_several_threads = 1;
    int provided = 0;
    start(nullptr, nullptr, from_one_of_several_threads, &provided);
  }

  int (*rank_of)(void* communicator, int* rank){};
  int (*size_of)(void* communicator, int* size){};
  int (*reduce_all)(const void* from, void* to, int count, void* type, void* operation, void* communicator){};
  int (*broadcast)(void* data, int count, void* type, int root, void* communicator){};
  int (*abort)(void* communicator, int status){};
  int (*finalize)(){};
  void *world{}, *sum{}, *byte{}, *float32{}, *float64{};
  const void* in_place = reinterpret_cast<const void*>(1);
};

const OpenMpi& mpi() {
  static const OpenMpi library;
  return library;
}

template <class Send>
void in_pieces(std::span<std::byte> bytes, const Send& send) {
  for (std::size_t done = 0; done < bytes.size(); done += most_bytes) {
    send(bytes.data() + done, static_cast<int>(std::min(most_bytes, bytes.size() - done)));
  }
}

}  // namespace

Ranks Ranks::from_launcher() {
  Ranks ranks;
  if (number_in_environment("OMPI_COMM_WORLD_SIZE") == 1) return ranks;
  mpi().rank_of(mpi().world, &ranks.rank_);
  mpi().size_of(mpi().world, &ranks.count_);
  ranks.local_count_ = number_in_environment("OMPI_COMM_WORLD_LOCAL_SIZE");
  return ranks;
}

void Ranks::sum(std::span<std::byte> numbers, DType type) const {
  if (type != DType::float32 && type != DType::float64) fail("ranks sum float32 or float64, not {}", type);
  if (count_ == 1) return;
  in_pieces(numbers, [&](std::byte* data, int bytes) {
    mpi().reduce_all(mpi().in_place, data, bytes / static_cast<int>(size_of(type)),
                     type == DType::float32 ? mpi().float32 : mpi().float64, mpi().sum, mpi().world);
  });
}

bool Ranks::any(bool condition) const {
  float votes = condition ? 1 : 0;
  sum(std::as_writable_bytes(std::span(&votes, 1)), DType::float32);
  return votes > 0;
}

void Ranks::broadcast(std::span<std::byte> bytes) const {
  if (count_ == 1) return;
  in_pieces(bytes, [](std::byte* data, int size) { mpi().broadcast(data, size, mpi().byte, 0, mpi().world); });
}

void Ranks::broadcast(std::string& text) const {
  std::uint64_t size = text.size();
  broadcast(std::as_writable_bytes(std::span(&size, 1)));
  text.resize(size);
  broadcast(std::as_writable_bytes(std::span(text)));
}

void Ranks::finish() const {
  if (count_ > 1) mpi().finalize();
}

void Ranks::abort() const {
  if (count_ > 1) mpi().abort(mpi().world, 1);
  std::_Exit(1);
}

}  // namespace weft
