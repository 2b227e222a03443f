/* Vector instructions, chosen when the program starts. */
#pragma once

/* Compiles a plain C function once for each x86-64 level. The resolver that picks one runs before
 * ThreadSanitizer is ready, and clang 14 does not know the levels, so those get the baseline. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif
