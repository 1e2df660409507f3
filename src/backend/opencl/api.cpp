#include "backend/opencl/api.h"

#include "core/fail.h"
#include "core/platform.h"
#include "core/system.h"

namespace weft::opencl {

const Api& api() {
  static const Api functions = [] {
    // Checkers and profilers, such as Oclgrind, start a program with an OpenCL of their own already in it.
    SharedLibrary loader = SharedLibrary::of_program();
    if (!loader.has("clGetPlatformIDs")) {
      loader = is_windows ? SharedLibrary({"OpenCL.dll"}) : SharedLibrary({"libOpenCL.so.1", "libOpenCL.so"});
    }
    if (!loader)
      fail("there is no OpenCL loader: install {}your GPU's OpenCL driver",
           is_windows ? "" : "ocl-icd-libopencl1 and ");
    Api found{};
#define WEFT_FIND(name) loader.find(#name, found.name);
    WEFT_OPENCL_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
    return found;
  }();
  return functions;
}

void check(cl_int status, std::string_view call) {
  if (status == CL_SUCCESS) return;
  // Many drivers set memory aside only when a buffer is first used.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw OutOfMemoryError(fmt::format("out of memory in OpenCL's {}", call), 0, 0);
  }
  fail("OpenCL's {} failed with status {}", call, status);
}

}  // namespace weft::opencl
