// SPDX-License-Identifier: MIT
/* The binary of the seeds: loops, an inlined function and a cold part, in few bytes. */
#ifdef __cplusplus
namespace grid {
#endif

static inline __attribute__((always_inline)) void relax(volatile long *x, long n)
{
	for (long i = 0; i < n; i++)
		*x += i;
}

__attribute__((noinline)) void solve(volatile long *x, long n)
{
	for (long i = 0; i < n; i++) {
		if (*x < 0)
			__builtin_trap();
		for (long j = 0; j < n; j++)
			relax(x, *x);
	}
}

long start(volatile long *x)
{
	solve(x, *x);
	return *x;
}

#ifdef __cplusplus
}
#endif
