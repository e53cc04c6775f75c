/*
 * Memory for threads, mapped many at a time. Mapping takes a lock on the whole address space, for which
 * the threads that are starting meanwhile would wait.
 */
#ifndef RN_SCHED_THREAD_MEMORY_H
#define RN_SCHED_THREAD_MEMORY_H

#include "os/compiler.h"

/* Room for our handlers, the program's, and a symbolizer. */
#define RN_SIGNAL_STACK_SIZE ((size_t)256 << 10)

/* Zeroed, it is ready for use. Its user keeps two threads from taking from it at once. */
struct rn_supply {
    char *next;
    size_t left, taken;
};

/* Zeroed memory, or NULL. `size` is the same each time. */
void *rn_supply_take(struct rn_supply *supply, size_t size);

/*
 * By the keeper: starts a thread with a stack of libc's usual size, and a signal stack. Takes libc's locks.
 * Returns 0 or a negative errno.
 */
int rn_worker_thread_start(void (*run)(void *signal_stack));

/* By the keeper: unmaps the stacks of the threads that have ended. */
void rn_worker_stacks_reclaim(void);

#endif
