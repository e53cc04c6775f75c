/*
 * Waiting for a hand-over from another thread. Waking a sleeping core takes longer than most of those, so a
 * machine first watches its note for about that long, if a core is free and watching has paid lately.
 *
 * A locked goroutine that parks while another P is busy lingers: it counts as a searcher (idle.h) while it
 * watches, so that no third thread is woken for the P that it has just made idle and will soon want back.
 * Whoever hands it a P takes it off that count, under the scheduler lock. Either way it then does what the
 * last searcher must. It looks for no work, so it stops early when work is waiting and nobody else searches.
 */
#ifndef RN_SCHED_AWAIT_H
#define RN_SCHED_AWAIT_H

#include "sched/types.h"

/* rn_sleep_outside with no deadline, after watching. */
void rn_await_note(struct rn_machine *machine);

/* A machine that is given a P has its core by right, and no longer counts against those that are free. */
void rn_end_watching(struct rn_machine *machine);

/* After giving up the P, and before binding the goroutine. If true, rn_linger must follow the binding. */
bool rn_linger_begin(struct rn_machine *machine);
void rn_linger(struct rn_machine *machine);

#endif
