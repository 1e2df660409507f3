#include "backend/printer/dialect.h"

namespace weft::printer {
namespace {

// A product and a sum are fused only where a kernel says `fma`, because formulas such as x − x count on that.
// NVRTC is told so by an option.

constexpr const char* cuda_words = R"(
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32; typedef double f64;
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define FUNCTION static __device__ inline
#define GLOBAL
#define LOCAL
#define ARRAY(name) char* name
#define OPEN(name)
#define DECLARE_LOCAL(name, words) __shared__ u64 name[words]
#define GROUP blockIdx.x
#define THREAD threadIdx.x
#define BARRIER __syncthreads()
#define RAISE(flag, fault) atomicMin(flag, fault)
#define F32_OF_BITS(bits) __uint_as_float(bits)
#define F64_OF_BITS(bits) __longlong_as_double((i64)(bits))
#define BITS_OF_F32(value) __float_as_uint(value)
#define BITS_OF_F64(value) __double_as_longlong(value)
#define BIT_COUNT(bits) __popcll(bits)
#define HIGH_PRODUCT(a, b) __umulhi(a, b)
)";

constexpr const char* opencl_words = R"(
#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
#define KERNEL(threads) kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL global
#define LOCAL local
#define ARRAY(name) global char* name, i64 name##_offset
#define OPEN(name) name += name##_offset
#define DECLARE_LOCAL(name, words) local u64 name[words]
#define GROUP get_group_id(0)
#define THREAD get_local_id(0)
#ifdef POCL_DEVICE_ADDRESS_BITS
// PoCL takes a branch that directly follows a barrier to go the same way for all threads, so this parts them.
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); __asm__ volatile("")
#else
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif
#define RAISE(flag, fault) atomic_min(flag, fault)
#define F32_OF_BITS(bits) as_float((u32)(bits))
#define F64_OF_BITS(bits) as_double((u64)(bits))
#define BITS_OF_F32(value) as_uint(value)
#define BITS_OF_F64(value) as_ulong(value)
#define BIT_COUNT(bits) popcount(bits)
#define HIGH_PRODUCT(a, b) mul_hi((u32)(a), (u32)(b))
)";

}  // namespace

const std::string& prelude(Dialect dialect) {
  static const std::string cuda = cuda_words;
  static const std::string opencl = opencl_words;
  return dialect == Dialect::cuda ? cuda : opencl;
}

}  // namespace weft::printer
