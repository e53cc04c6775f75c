/*
 * How machines go to sleep and are woken.
 *
 * A searcher is a machine that holds a P and is looking for work, or one that has been called for and has no
 * thread yet. New work calls for a searcher only if a P is idle and nobody is searching; the last searcher to
 * stop looks at all queues again, and calls for another if anything is left.
 *
 * Work in the global queue is never missed: its producer stores, fences and reads `rn_scheduler.idle`, while
 * a machine that gives up changes that word, fences and reads the queue. Local work skips the fence. Its P is
 * running, so a missed wake-up only delays help, until the monitor's next look. A searcher that stops for a
 * small batch of input may leave its own queue to the monitor too, which then skips looks that find the
 * thread keeping up (relief.h).
 *
 * While a P is idle, one machine without a P, the sentry, sleeps until the earliest timer, in the poller if
 * that is open. All other machines without work sleep on the idle list. A machine that runs a goroutine will
 * most likely be back in a moment, so finding a sentry is left to the monitor's next look, unless a timer is
 * due within RN_SENTRY_HORIZON or descriptors have lately had to wait for that look.
 */
#ifndef RN_SCHED_IDLE_H
#define RN_SCHED_IDLE_H

#include "os/clock.h"
#include "sched/processor.h"

/* Longer than the monitor sleeps while any P is busy. */
#define RN_SENTRY_HORIZON (3 * RN_MILLISECOND)

RN_INLINE bool rn_searcher_is_needed(void) { return rn_load(&rn_scheduler.idle) - 1 < RN_ONE_SEARCHER - 1; }

/* Has a machine take an idle P and search, if none is searching. */
void rn_call_searcher(struct rn_machine *machine);

/* After adding to the local queue. */
RN_INLINE void rn_wake_for_work(struct rn_machine *machine) {
    if (rn_unlikely(rn_searcher_is_needed())) rn_call_searcher(machine);
}

void rn_wake_for_global_work(struct rn_machine *machine);

/* After making a P idle with work, or with timers, still to be done. */
void rn_wake_for_processor(struct rn_machine *machine, struct rn_processor *processor);

/* If a P is idle, sees to it that someone is watching the earliest timer and the poller. */
void rn_cover(struct rn_machine *machine);

/* For the monitor, once a look: finds the searcher or the sentry that others have left to it. */
void rn_wake_for_missed_work(struct rn_machine *monitor, int64_t now);

bool rn_any_queue_has_work(void);
/* An estimate, without those in `runnext`. */
size_t rn_queued_goroutine_count(void);
bool rn_sentry_is_polling(void);

/* No P is busy, nobody is searching, and nothing is queued. */
bool rn_all_is_idle(void);

void rn_start_searching(struct rn_machine *machine);
/* The machine has found a goroutine. */
void rn_stop_searching(struct rn_machine *machine);
/* For one that stops with no goroutine to show for it. The second follows, once no lock is held. */
void rn_leave_searchers(struct rn_machine *machine);
void rn_wake_for_any_work(struct rn_machine *machine);

/* A searcher sleeps briefly, keeping its P and its place. False if another is doing so already. */
bool rn_nap(struct rn_machine *machine, int64_t deadline);

/* Ps whose threads want a core. */
int rn_awake_processor_count(void);

enum rn_idle_cause {
    RN_IDLE_NO_WORK,
    RN_IDLE_JUST_STARTED,
    RN_IDLE_HANDED_OVER, /* its P went to a bound goroutine, and may well come straight back */
};

/* Gives up the P, if any, and returns true when the machine has one again, or false if it must retire. */
bool rn_idle_wait(struct rn_machine *machine, enum rn_idle_cause cause);

/* Under the scheduler lock: takes a sleeping machine and makes it a searcher. Give it a P, then wake its
 * note. */
struct rn_machine *rn_enlist_idle_machine(void);

/* Ends the machines, beyond the first `keep`, that have been idle since before `idle_before`. */
void rn_retire_idle_machines(int keep, int64_t idle_before);

#endif
