#include "sched/thread_memory.h"

#include "os/memory.h"
#include "os/thread.h"
#include "sched/settings.h"
#include "sched/stack.h"

#include <errno.h>

void *rn_supply_take(struct rn_supply *supply, size_t size) {
    enum { MOST_AT_ONCE = 32 };
    /* The reserve is at most half of what is in use, and less if address space is short. */
    for (size_t count = rn_smaller(supply->taken / 2 + 1, MOST_AT_ONCE); supply->left == 0; count /= 2) {
        if (count == 0) return NULL;
        supply->next = rn_map_for_stacks(rn_round_up(count * size, rn_page_size()));
        if (supply->next) supply->left = rn_round_up(count * size, rn_page_size()) / size;
    }
    supply->left--;
    supply->taken++;
    supply->next += size;
    return supply->next - size;
}

/*
 * Lies just above what it describes: a guard, a signal stack and a stack. A thread lists its stack as
 * abandoned while it still runs on it: libc goes on to call destructors, and the kernel writes to it last of
 * all. So a stack is unmapped only once the kernel no longer knows the thread's id. If the id is reused
 * first, the stack merely stays longer.
 */
struct worker_stack {
    _Alignas(RN_CACHE_LINE) struct worker_stack *next;
    void (*run)(void *signal_stack);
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
    rn_thread_set_stack_end((uintptr_t)stack);
    stack->run(stack->bottom + RN_GUARD_SIZE);
    stack->thread_id = rn_thread_id();
    abandon(stack);
    return NULL;
}

int rn_worker_thread_start(void (*run)(void *signal_stack)) {
    enum { GAP = RN_VALGRIND ? RN_GUARD_SIZE : 0, BELOW_STACK = RN_GUARD_SIZE + RN_SIGNAL_STACK_SIZE + GAP };
    static RN_FORGETTABLE struct rn_supply supply;
    static RN_FORGETTABLE size_t size;
    if (size == 0)
        size = rn_round_up(BELOW_STACK + rn_thread_usual_stack_size() + sizeof(struct worker_stack),
                           rn_page_size());
    rn_worker_stacks_reclaim();
    char *bottom = rn_supply_take(&supply, size);
    if (!bottom) return -ENOMEM;
    struct worker_stack *stack = (struct worker_stack *)(void *)(bottom + size) - 1;
    *stack = (struct worker_stack){.run = run, .bottom = bottom};
    /* Valgrind takes all of the mapping below a new thread's stack pointer for its stack, so split it. */
    if (RN_VALGRIND) rn_set_accessible(bottom + BELOW_STACK - GAP, GAP, false);
    bool guarded = (rn_settings.guard_markers && rn_install_guard_marker(bottom, RN_GUARD_SIZE)) ||
                   rn_set_accessible(bottom, RN_GUARD_SIZE, false);
    int error = guarded ? rn_thread_start_on(bottom + BELOW_STACK, (char *)stack, run_on, stack) : -ENOMEM;
    if (error != 0) unmap(stack);
    return error;
}
