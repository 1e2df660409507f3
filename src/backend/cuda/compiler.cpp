#include "backend/cuda/compiler.h"

#include <algorithm>
#include <array>
#include <vector>

#include "backend/cuda/library_files.h"
#include "backend/cuda/loading.h"
#include "backend/cuda/search.h"
#include "core/fail.h"

namespace weft::cuda {
namespace {

// IEEE arithmetic, with a product and a sum fused only where a kernel says `fma`.
constexpr std::array arithmetic{"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"};

constexpr const char* where_to_put_it =
    "from the CUDA toolkit or as the package cuda-nvrtc, where the system finds it or under $CUDA_HOME";

std::unique_ptr<NvrtcApi> newest_nvrtc() {
  for (int major = newest_major; major >= oldest_major; --major) {
    if (auto api = load_nvrtc(major)) return api;
  }
  return nullptr;
}

/// The chip's own number if NVRTC knows it, or else the nearest below. 0 if NVRTC has dropped chips this old.
int nearest_architecture(const NvrtcApi& api, int chip) {
  int count = 0;
  api.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  api.nvrtcGetSupportedArchs(known.data());
  const auto after = std::ranges::upper_bound(known, chip);
  return after == known.begin() ? 0 : *std::prev(after);
}

class Program {
 public:
  Program(const NvrtcApi& api, const std::string& source) : api_(api) {
    api.nvrtcCreateProgram(&handle_, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  }
  ~Program() { api_.nvrtcDestroyProgram.attempt(&handle_); }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Status compile(const std::vector<const char*>& options) const {
    return api_.nvrtcCompileProgram.attempt(handle_, static_cast<int>(options.size()), options.data());
  }
  std::string cubin() const { return read(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN); }
  // The sizes of texts count their final zeros.
  std::string ptx() const { return read(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX).c_str(); }
  std::string log() const { return read(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str(); }

 private:
  std::string read(const Function<Status(ProgramHandle, std::size_t*)>& measure,
                   const Function<Status(ProgramHandle, char*)>& copy) const {
    std::size_t bytes = 0;
    measure(handle_, &bytes);
    std::string result(bytes, '\0');
    copy(handle_, result.data());
    return result;
  }

  const NvrtcApi& api_;
  ProgramHandle handle_ = nullptr;
};

}  // namespace

Compiler::Compiler(std::shared_ptr<const NvrtcApi> api, std::string architecture)
    : api_(std::move(api)), architecture_(std::move(architecture)) {}

bool Compiler::is_installed() { return newest_nvrtc() != nullptr; }

Compiler Compiler::for_architecture(const std::string& architecture) {
  auto api = newest_nvrtc();
  if (!api) fail("NVRTC was not found: install version {} or {}, {}", oldest_major, newest_major, where_to_put_it);
  return {std::move(api), architecture};
}

Compiler Compiler::for_chip(int chip, int driver_version) {
  std::vector<std::string> wanted;
  for (const int major : majors_for(driver_version)) {
    auto api = load_nvrtc(major);
    if (!api) {
      wanted.push_back(nvrtc_file(major));
    } else if (const int nearest = nearest_architecture(*api, chip); nearest != 0) {
      // A driver that runs a chip is newer than an NVRTC that has not heard of it, and so can finish its PTX.
      return {std::move(api), fmt::format("{}_{}", nearest == chip ? "sm" : "compute", nearest)};
    }
  }
  if (wanted.empty()) fail("this GPU, of compute capability {}.{}, is too old for NVRTC", chip / 10, chip % 10);
  fail("no NVRTC was found for compute capability {}.{} and a driver for CUDA {}.{}: install {}, {}", chip / 10,
       chip % 10, major_of(driver_version), minor_of(driver_version), fmt::join(wanted, " or "), where_to_put_it);
}

std::string Compiler::compile(const std::string& source) const {
  const std::string target = "--gpu-architecture=" + architecture_;
  std::vector<const char*> options(arithmetic.begin(), arithmetic.end());
  options.push_back(target.c_str());
  const Program program(*api_, source);
  if (const Status status = program.compile(options); status != success) {
    fail("nvrtcCompileProgram failed for {} with {}:\n{}", architecture_, api_->name_of(status), program.log());
  }
  return architecture_.starts_with("sm_") ? program.cubin() : program.ptx();
}

std::string Compiler::description() const {
  int major = 0, minor = 0;
  api_->nvrtcVersion(&major, &minor);
  return fmt::format("NVRTC {}.{} {} {}", major, minor, architecture_, fmt::join(arithmetic, " "));
}

}  // namespace weft::cuda
