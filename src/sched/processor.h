/*
 * Who owns each P. Ownership changes only under the scheduler lock: a P has an owner, or is on the idle list,
 * or is retired (beyond GOMAXPROCS). An idle P may still have goroutines, for want of a thread, and timers.
 */
#ifndef RN_SCHED_PROCESSOR_H
#define RN_SCHED_PROCESSOR_H

#include "sched/hooks.h"

/* `rn_scheduler.idle` counts idle Ps in its low half, and searchers (idle.h) in its high half. */
#define RN_ONE_SEARCHER (UINT32_C(1) << 16)

struct rn_scheduler {
    _Alignas(RN_CACHE_LINE) _Atomic uint32_t idle;

    /* Protects all below, and is taken by machines that are not sharing too. */
    _Alignas(RN_CACHE_LINE) struct rn_lock lock;
    bool monitor_asleep;
    struct rn_processor *idle_processors;
    struct rn_machine *idle_machines; /* the latest first */
    _Atomic int wanted_machines;      /* searchers that were called for when no machine was idle */
    int starting_machines;
    _Atomic int preempted_machines;
    _Atomic uint32_t grants; /* of Ps, so that the monitor sees activity between its looks */
    _Atomic uint32_t rests;  /* counts the times that every P has become idle */
};

extern RN_HIDDEN struct rn_scheduler rn_scheduler;

RN_INLINE int rn_idle_processor_count(void) { return (int)(rn_load(&rn_scheduler.idle) % RN_ONE_SEARCHER); }
RN_INLINE int rn_searcher_count(void) { return (int)(rn_load(&rn_scheduler.idle) / RN_ONE_SEARCHER); }

/* The rest needs the scheduler lock. `actor` is the calling machine. */

void rn_processor_give(struct rn_machine *actor, struct rn_machine *owner, struct rn_processor *processor);

/* Gives the most recently idle P. False if there is none. */
bool rn_processor_give_idle(struct rn_machine *actor, struct rn_machine *owner);

/* The caller stops sharing and lets go of its P, which it must give away or make idle before it unlocks. */
struct rn_processor *rn_processor_release(struct rn_machine *machine);

/* The same on behalf of an owner that was marked with RN_MARK_PROCESSOR and then seen outside. */
void rn_processor_take(struct rn_machine *actor, struct rn_processor *processor, enum rn_take_cause cause);

void rn_processor_make_idle(struct rn_machine *actor, struct rn_processor *processor);

/* Raises GOMAXPROCS, during a pause or the start. The new Ps are idle. */
void rn_processors_add(struct rn_machine *actor, int new_count);

#endif
