/* Vector instructions, chosen when the program starts. */
#pragma once

#include <stdbool.h>

/* Compiles a plain C function once for each x86-64 level. The resolver that picks one runs before
 * ThreadSanitizer is ready, and clang 14 does not know the levels, so those get the baseline. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* Whether code written for AVX2, with the instructions that came with it, can run. */
static inline bool cpu_has_avx2(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
#else
    return false;
#endif
}
