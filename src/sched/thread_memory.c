#include "sched/thread_memory.h"

#include "os/memory.h"
#include "os/thread.h"
#include "sched/settings.h"
#include "sched/stack.h"

#include <errno.h>

void *rn_supply_take(struct rn_supply *supply, size_t size) {
    enum { MOST_AT_ONCE = 32, LARGEST_MAPPING = 8 << 20 };
    if (supply->left == 0) {
        size_t count = rn_smaller(LARGEST_MAPPING / size + 1, MOST_AT_ONCE);
        supply->next = rn_map_for_stacks(count * size);
        if (!supply->next) return NULL;
        supply->left = count;
    }
    supply->left--;
    supply->next += size;
    return supply->next - size;
}

/*
 * Lies just above the stack that it describes. A thread lists its stack as abandoned while it still runs on
 * it: libc goes on to call destructors, and the kernel writes to it last of all. So a stack is unmapped only
 * once the kernel no longer knows the thread's id. If the id is reused first, the stack merely stays longer.
 */
struct worker_stack {
    _Alignas(RN_CACHE_LINE) struct worker_stack *next;
    void (*run)(void);
    char *bottom;
    int thread_id;
};

static RN_FORGETTABLE _Atomic(struct worker_stack *) abandoned;

static void abandon(struct worker_stack *stack) {
    stack->next = atomic_load(&abandoned);
    while (!atomic_compare_exchange_weak(&abandoned, &stack->next, stack)) continue;
}

static void unmap(struct worker_stack *stack) {
    rn_unmap(stack->bottom, (size_t)((char *)(stack + 1) - stack->bottom));
}

void rn_worker_stacks_reclaim(void) {
    for (struct worker_stack *stack = atomic_exchange(&abandoned, NULL), *next; stack; stack = next) {
        next = stack->next;
        if (rn_thread_exists(stack->thread_id)) {
            abandon(stack);
        } else {
            unmap(stack);
        }
    }
}

static void *run_on(void *argument) {
    struct worker_stack *stack = argument;
    stack->run();
    stack->thread_id = rn_thread_id();
    abandon(stack);
    return NULL;
}

int rn_worker_thread_start(void (*run)(void)) {
    static RN_FORGETTABLE struct rn_supply supply;
    static RN_FORGETTABLE size_t size;
    if (size == 0) {
        /* libc keeps a thread's record and thread-locals at the end of its stack, as it has the keeper's. */
        size_t overhead = rn_thread_stack_end() - (uintptr_t)__builtin_frame_address(0);
        size = rn_round_up(RN_GUARD_SIZE + rn_settings.stack_size + overhead, rn_page_size());
    }
    rn_worker_stacks_reclaim();
    char *bottom = rn_supply_take(&supply, size);
    if (!bottom) return -ENOMEM;
    struct worker_stack *stack = (struct worker_stack *)(void *)(bottom + size) - 1;
    *stack = (struct worker_stack){.run = run, .bottom = bottom};
    bool guarded = (rn_settings.guard_markers && rn_install_guard_marker(bottom, RN_GUARD_SIZE)) ||
                   rn_set_accessible(bottom, RN_GUARD_SIZE, false);
    int error = guarded ? rn_thread_start_on(bottom + RN_GUARD_SIZE, (char *)stack, run_on, stack) : -ENOMEM;
    if (error != 0) unmap(stack);
    return error;
}
