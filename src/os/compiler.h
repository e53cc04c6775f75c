/* Short spellings for compiler hints and for the atomic accesses that order nothing. */
#ifndef RN_OS_COMPILER_H
#define RN_OS_COMPILER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RN_CACHE_LINE 64

/* The checker that this build is for; see sched/sanitizer.h. The compiler shows only the first. */
#if defined(__SANITIZE_ADDRESS__)
#define RN_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define RN_ADDRESS_SANITIZER 1
#endif
#endif
#ifndef RN_ADDRESS_SANITIZER
#define RN_ADDRESS_SANITIZER 0
#endif
#ifndef RN_THREAD_SANITIZER
#define RN_THREAD_SANITIZER 0
#endif
#ifndef RN_VALGRIND
#define RN_VALGRIND 0
#endif
#define RN_SANITIZED (RN_ADDRESS_SANITIZER || RN_THREAD_SANITIZER || RN_VALGRIND)

#define RN_INLINE static inline __attribute__((always_inline))
#define RN_NOINLINE __attribute__((noinline))
#define RN_COLD __attribute__((cold, noinline))
#define RN_MUST_USE __attribute__((warn_unused_result))
/* On a shared variable's declaration, so that position-independent code addresses it directly. */
#define RN_HIDDEN __attribute__((visibility("hidden")))
/* On a variable that starts as zero and speaks of the runtime's threads; see rn_forget_runtime. */
#define RN_FORGETTABLE __attribute__((section("rn_forgettable")))

/* A size or time, and what the chaos build (tests/chaos) uses instead, so that rare paths become common. */
#ifdef RN_CHAOS
#define RN_TUNED(usual, tiny) (tiny)
#else
#define RN_TUNED(usual, tiny) (usual)
#endif

#define rn_likely(condition) __builtin_expect(!!(condition), 1)
#define rn_unlikely(condition) __builtin_expect(!!(condition), 0)

/* Relaxed accesses: for a field that a lock or a single owner protects, and that others only glance at. */
#define rn_load(object) atomic_load_explicit(object, memory_order_relaxed)
#define rn_store(object, value) atomic_store_explicit(object, value, memory_order_relaxed)
#define rn_increase(object, amount) rn_store(object, rn_load(object) + (amount))

#define rn_container_of(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define rn_count_of(array) (sizeof(array) / sizeof((array)[0]))

RN_INLINE int64_t rn_earlier(int64_t a, int64_t b) { return a < b ? a : b; }

RN_INLINE size_t rn_smaller(size_t a, size_t b) { return a < b ? a : b; }

/* `unit` is a power of two. */
RN_INLINE size_t rn_round_up(size_t size, size_t unit) { return (size + unit - 1) & ~(unit - 1); }

/* memcpy without the call, for the small sizes that arguments and channel elements mostly have. */
RN_INLINE void rn_copy(void *to, const void *from, size_t size) {
    if (rn_likely(size == 8)) {
        __builtin_memcpy(to, from, 8);
    } else if (size == 4) {
        __builtin_memcpy(to, from, 4);
    } else if (size <= 48 && size % 8 == 0) {
        for (size_t done = 0; done < size; done += 8) {
            __builtin_memcpy((char *)to + done, (const char *)from + done, 8);
            atomic_signal_fence(memory_order_seq_cst); /* or the compiler turns the loop back into a call */
        }
    } else {
        __builtin_memcpy(to, from, size);
    }
}

/* Starts to fetch memory that will soon be written. Any address is safe. */
RN_INLINE void rn_prefetch(const void *start, size_t size) {
#pragma GCC unroll 8
    for (size_t done = 0; done < size; done += RN_CACHE_LINE)
        __builtin_prefetch((const char *)start + done, 1);
}

/* One turn of a spin loop. */
RN_INLINE void rn_cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    for (int turn = 0; turn < 32; turn++) atomic_signal_fence(memory_order_seq_cst);
#endif
}

#endif
