/* Which queue a runnable goroutine goes to, and which one runs next. The caller is sharing and holds a P. */
#ifndef RN_SCHED_QUEUES_H
#define RN_SCHED_QUEUES_H

#include "sched/global.h"
#include "sched/idle.h"
#include "sched/seam.h"
#include "sched/sharing.h"

#define RN_GLOBAL_QUEUE_PERIOD RN_TUNED(61, 5)
/* Reading the clock costs more than a switch, so a busy P looks at its timers only this often. */
#define RN_SWITCHES_PER_CHECK 64

/* Moves goroutines that were taken out of a P's queue to the global queue. Needs no P. */
void rn_spill(struct rn_machine *machine, struct rn_processor *from, struct rn_goroutine *const *goroutines,
              uint32_t count);

/* The same with all that a P has: by its owner, or during a pause. */
void rn_spill_all(struct rn_machine *machine, struct rn_processor *processor);

/* Adds to the global queue, and wakes an idle P. Needs no P. */
void rn_enqueue_global(struct rn_machine *machine, struct rn_goroutine *goroutine);

void rn_overflow(struct rn_machine *machine, struct rn_goroutine *goroutine);

/* To the tail of the local queue. The caller has told the observer. */
RN_INLINE void rn_append(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    if (rn_unlikely(!rn_runqueue_push(&rn_held(machine)->queue, goroutine))) rn_overflow(machine, goroutine);
}

RN_INLINE void rn_enqueue_last(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    RN_OBSERVE(queued, machine, goroutine, RN_PLACE_LOCAL);
    rn_append(machine, goroutine);
}

/* Puts a goroutine, or NULL, in `runnext`, and moves what was there to the tail. */
RN_INLINE void rn_replace_next(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_processor *processor = rn_held(machine);
    struct rn_goroutine *displaced = rn_runqueue_swap_next(&processor->queue, goroutine, machine->solo);
    if (!displaced) return;
    RN_OBSERVE(moved, machine, displaced, RN_MOVE_DISPLACED, processor);
    rn_append(machine, displaced);
}

/* A P is idle and nobody is searching, and the caller has just filled its `runnext`. */
void rn_wake_for_next(struct rn_machine *machine);

/* For a goroutine that is new or was woken. Needs no P. */
RN_INLINE void rn_enqueue_next(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    if (rn_unlikely(!rn_held(machine))) {
        rn_enqueue_global(machine, goroutine);
        return;
    }
    RN_OBSERVE(queued, machine, goroutine, RN_PLACE_RUNNEXT);
    rn_replace_next(machine, goroutine);
    if (rn_unlikely(rn_searcher_is_needed())) rn_wake_for_next(machine);
}

RN_INLINE void rn_record_yield(struct rn_machine *machine, bool preempted) {
    if (preempted) rn_increase(&machine->counters.preemptions, 1);
    RN_OBSERVE(yielded, machine, rn_current(machine), preempted);
}

/* Puts the current goroutine behind everything waiting on its P. The caller must then leave it. */
RN_INLINE void rn_step_aside(struct rn_machine *machine, bool preempted) {
    rn_record_yield(machine, preempted);
    rn_enqueue_last(machine, rn_current(machine));
}

/* Moves a batch from the global queue to the local one, as far as it fits. False if there was nothing. */
bool rn_fetch(struct rn_machine *machine);

/* For a goroutine that is about to spend a while in the kernel: fetches the next one's frames meanwhile. */
void rn_warm_successors(struct rn_machine *machine);

struct rn_goroutine *rn_dequeue_global_first(struct rn_machine *machine);
struct rn_goroutine *rn_dequeue_after_check(struct rn_machine *machine);

RN_INLINE struct rn_goroutine *rn_dequeue_local(struct rn_machine *machine, struct rn_processor *processor) {
    struct rn_goroutine *goroutine = rn_runqueue_pop(&processor->queue, machine->solo);
    if (!goroutine) return NULL;
    RN_OBSERVE(dequeued, machine, goroutine, RN_PLACE_LOCAL);
    processor->rounds_until_global--;
    rn_increase(&machine->slice, 1);
    return goroutine;
}

RN_INLINE struct rn_goroutine *rn_dequeue_in_order(struct rn_machine *machine,
                                                   struct rn_processor *processor) {
    struct rn_goroutine *goroutine = rn_load(&processor->queue.runnext);
    if (goroutine && (goroutine = rn_runqueue_swap_next(&processor->queue, NULL, machine->solo))) {
        RN_OBSERVE(dequeued, machine, goroutine, RN_PLACE_RUNNEXT);
        return goroutine;
    }
    if (rn_unlikely(processor->rounds_until_global == 1)) return rn_dequeue_global_first(machine);
    return rn_dequeue_local(machine, processor);
}

/* The goroutine that the P should run next, or NULL if it must look further. */
RN_INLINE struct rn_goroutine *rn_dequeue(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    uint32_t switches = rn_load(&processor->switches) + 1;
    rn_store(&processor->switches, switches);
    if (rn_unlikely((switches & processor->check_mask) == 0)) return rn_dequeue_after_check(machine);
    return rn_dequeue_in_order(machine, processor);
}

#endif
