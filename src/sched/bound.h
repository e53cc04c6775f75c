/*
 * Goroutines that have a thread but no P.
 *
 * A detached goroutine is running: its P was taken, or given up for a blocking call. RN_MARK_PROCESSOR is
 * set, so that it looks for a P when it next enters the library.
 *
 * A bound goroutine waits on its own thread, because it is locked to it or was preempted in the middle of
 * user code. It is queued like any other, and whoever dequeues it hands over a P instead of switching to it.
 * From binding until then its machine is `awaiting`, and takes no other P.
 */
#ifndef RN_SCHED_BOUND_H
#define RN_SCHED_BOUND_H

#include "sched/handshake.h"

/* Makes the caller's P idle. Follow it with rn_wake_for_processor. */
struct rn_processor *rn_give_up_processor(struct rn_machine *machine);

/* Makes the current goroutine, which has no P, wait on its own thread. */
void rn_bind_to_thread(struct rn_machine *machine);

/* For a goroutine that is queued or waiting: gives up the P and binds the goroutine. */
void rn_hand_off_and_bind(struct rn_machine *machine);

/* The same, and waits until it has a P again. */
RN_MUST_USE struct rn_machine *rn_reschedule_bound(struct rn_machine *machine);

/* Returns once the goroutine has a P and is sharing. Unless it must stay, that may be on another machine. */
RN_MUST_USE struct rn_machine *rn_regain_processor(struct rn_machine *machine);

/* The same on this machine, from the preemption signal. False if it was released to go on without a P. */
bool rn_regain_processor_in_place(struct rn_machine *machine);

/* On g0: hands a dequeued bound goroutine the caller's P or, if it lingers (await.h), an idle one. */
void rn_resume_bound(struct rn_machine *machine, struct rn_goroutine *goroutine);

/* The same with an idle P, for one taken from the caller's `runnext`. False if it is not bound, or none is
 * idle. */
bool rn_resume_bound_on_idle_processor(struct rn_machine *machine, struct rn_goroutine *goroutine);

#endif
