/*
 * Taking memory back from goroutines that have been parked for long.
 *
 * The keeper settles such a goroutine: it discards the pages below the live part of its stack. If the stack
 * is private, it keeps only a copy of the live bytes, points the elements of its waiters into that
 * copy, and puts guard markers over the whole stack, so that touching it faults. The stack is read-only while
 * it is copied.
 *
 * A goroutine is marked RN_CARE_SETTLED, and copied, during a pause. The slower system calls follow the
 * pause, with the stack's `settling` set; whoever resumes the goroutine waits for that to clear.
 */
#ifndef RN_SCHED_SETTLE_H
#define RN_SCHED_SETTLE_H

#include "sched/types.h"

/* For the keeper: goes through all stacks. False if it stopped at `deadline`, to go on at the next call. */
bool rn_settle_stacks(struct rn_machine *keeper, int64_t deadline);

/* Before a settled goroutine is resumed. */
void rn_unsettle(struct rn_machine *machine, struct rn_goroutine *goroutine);

/* During a pause: what to add to an address on a parked goroutine's stack in order to read it. */
ptrdiff_t rn_stack_displacement(const struct rn_goroutine *goroutine);

#endif
