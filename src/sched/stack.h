/*
 * Goroutine stacks. A stack is a slot of an arena, a large mapping; it never moves, and its lowest
 * RN_GUARD_SIZE bytes are its guard. Class 0 has the process's default size and is cached per P. Class n has
 * 2^n bytes. Each slot is then made an odd number of pages.
 */
#ifndef RN_SCHED_STACK_H
#define RN_SCHED_STACK_H

#include "sched/types.h"

/* The share of RUNNEXT_STACK_SIZE that goes to the guard. A larger guard makes the slot larger. */
#define RN_COUNTED_GUARD_SIZE ((size_t)32 << 10)
#if defined(__aarch64__)
/* Compilers probe a frame only every 64 KiB here, and a page can be that large. */
#define RN_GUARD_SIZE ((size_t)64 << 10)
#else
#define RN_GUARD_SIZE RN_COUNTED_GUARD_SIZE
#endif
#define RN_SMALLEST_STACK ((size_t)64 << 10)
#define RN_LARGEST_STACK ((size_t)1 << 36)
#define RN_CACHED_STACKS RN_TUNED(64, 4)
/* How much of a stack is worth fetching ahead of its goroutine's turn. */
#define RN_WARM_STACK_BYTES ((size_t)7 * RN_CACHE_LINE)

struct rn_stack {
    struct rn_stack *next; /* while it is free */
    char *top;
    struct rn_arena *arena;
    _Atomic(struct rn_goroutine *) owner;              /* NULL while it is free */
    _Atomic uint32_t pins;                             /* see guard.h */
    bool marked;                                       /* it has a guard marker, and so needs no pins */
    _Atomic bool is_private, settled, settling, saved; /* see settle.h */
};

/* The class whose stacks have at least `size` usable bytes, which is at most RN_LARGEST_STACK. */
uint8_t rn_stack_class(size_t size);

/* The guard is [bottom, limit), and the goroutine may use [limit, top). */
char *rn_stack_bottom(const struct rn_stack *stack);
char *rn_stack_limit(const struct rn_stack *stack);

/* NULL if the address is in no stack. */
struct rn_stack *rn_stack_containing(const void *address);

struct rn_stack *rn_stack_allocate_uncached(struct rn_machine *machine, uint8_t stack_class);
/* Returns a list of stacks of one class to their arenas. */
void rn_stacks_free(struct rn_stack *first);
void rn_stacks_drain(struct rn_processor *processor, uint32_t keep);

RN_INLINE struct rn_stack *rn_stack_allocate(struct rn_machine *machine, uint8_t stack_class) {
    struct rn_processor *processor = rn_held(machine);
    struct rn_stack *stack = processor->cached_stacks;
    if (rn_unlikely(stack_class != 0 || !stack)) return rn_stack_allocate_uncached(machine, stack_class);
    processor->cached_stacks = stack->next;
    processor->cached_stack_count--;
    return stack;
}

/* For class 0. The stack stays with the P for now, so the caller may still be running on it. */
RN_INLINE void rn_stack_cache(struct rn_processor *processor, struct rn_stack *stack) {
    if (rn_unlikely(processor->cached_stack_count == RN_CACHED_STACKS)) {
        rn_stacks_drain(processor, RN_CACHED_STACKS / 2);
    }
    rn_store(&stack->owner, NULL);
    stack->next = processor->cached_stacks;
    processor->cached_stacks = stack;
    processor->cached_stack_count++;
}

/* Gives back the memory of stacks that have been free since the last call. False if it stopped at `deadline`.
 */
bool rn_stacks_trim(struct rn_machine *machine, int64_t deadline);

/* Address space held for stacks. */
size_t rn_stacks_reserved_bytes(void);

#endif
