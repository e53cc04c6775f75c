/*
 * Time slices. A goroutine from the local or global queue starts one, and those from `runnext` inherit it.
 * The monitor marks the machine when it is over. The caller is sharing and holds a P.
 */
#ifndef RN_SCHED_SLICE_H
#define RN_SCHED_SLICE_H

#include "sched/handshake.h"

RN_INLINE bool rn_slice_is_over(struct rn_machine *machine) {
    return (rn_marks(machine) & RN_MARK_YIELD) &&
           rn_load(&machine->expired_slice) == rn_load(&machine->slice);
}

/* Brings into the local queue all that should run before the current goroutine does again. False if none. */
bool rn_slice_end(struct rn_machine *machine);

/* Runs timers and the poller. Returns true if a timer woke a goroutine, which should not wait for the slice.
 */
bool rn_check_for_wake_ups(struct rn_machine *machine);

/*
 * Before a dequeue that will begin a slice on another machine than the last. Goroutines that keep passing the
 * P between threads through `runnext` would never use a slice up, so this ends theirs if others have waited
 * for that long.
 */
void rn_slice_carry_over(struct rn_machine *machine);

/* For a yield that finds the local queue empty. False if there is nothing else to run. */
bool rn_gather_work(struct rn_machine *machine);

/* Lets everything that is waiting on the P run first. */
RN_MUST_USE struct rn_machine *rn_yield(struct rn_machine *machine, bool preempted);

#endif
