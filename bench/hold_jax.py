"""Hold JAX's products to AVX2. They are YNNPACK's, which ignores `--xla_cpu_max_isa` and has no switch of its own."""

import ctypes
import subprocess
from pathlib import Path

import jaxlib

# `ynn::get_supported_arch_flags()`, and the number in which it keeps its answer.
DETECT = "_ZN3ynn24get_supported_arch_flagsEv"
ANSWER = "_ZZN3ynn24get_supported_arch_flagsEvE5flags"
# SSE2, SSSE3, SSE4.1, AVX, F16C, AVX2 and FMA3. AVX-512 starts with the next bit.
UP_TO_AVX2 = 0x7F


def hold_to_avx2() -> None:
    library = (Path(jaxlib.__file__).parent / "libjax_common.so").resolve()
    symbols = subprocess.check_output(["nm", "--defined-only", "--no-sort", library], text=True).splitlines()
    mappings = Path("/proc/self/maps").read_text(encoding="utf-8").splitlines()
    start = int(next(line for line in mappings if line.endswith(str(library))).split("-")[0], 16)

    def address_of(name: str) -> int:
        return start + int(next(line for line in symbols if line.endswith(f" {name}")).split()[0], 16)

    supported = ctypes.CFUNCTYPE(ctypes.c_uint64)(address_of(DETECT))()
    ctypes.c_uint64.from_address(address_of(ANSWER)).value = supported & UP_TO_AVX2
