#include "sched/queues.h"

#include "sched/bound.h"
#include "sched/stack.h"
#include "sched/steal.h"
#include "sched/timer.h"

void rn_spill(struct rn_machine *machine, struct rn_processor *from, struct rn_goroutine *const *goroutines,
              uint32_t count) {
    for (uint32_t i = 0; rn_observer && i < count; i++) {
        rn_observer->moved(machine, goroutines[i], RN_MOVE_SPILLED, from);
    }
    rn_global_put(machine, goroutines, count, false);
}

RN_NOINLINE void rn_spill_all(struct rn_machine *machine, struct rn_processor *processor) {
    struct rn_goroutine *goroutines[RN_RUNQUEUE_CAPACITY + 1];
    rn_spill(machine, processor, goroutines, rn_runqueue_take_all(&processor->queue, goroutines));
}

void rn_enqueue_global(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    RN_OBSERVE(queued, machine, goroutine, RN_PLACE_GLOBAL);
    rn_global_put(machine, &goroutine, 1, true);
    rn_wake_for_global_work(machine);
}

/* A searcher would only steal a bound goroutine in order to pass its P on, so that one gets the idle P at
 * once. */
RN_NOINLINE void rn_wake_for_next(struct rn_machine *machine) {
    struct rn_runqueue *queue = &rn_held(machine)->queue;
    struct rn_goroutine *next = rn_runqueue_swap_next(queue, NULL, machine->solo);
    if (next && !rn_resume_bound_on_idle_processor(machine, next))
        rn_runqueue_swap_next(queue, next, machine->solo);
    if (rn_runqueue_has_work(queue)) rn_call_searcher(machine);
}

RN_NOINLINE void rn_overflow(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_processor *processor = rn_held(machine);
    struct rn_goroutine *spilled[RN_RUNQUEUE_HALF + 1];
    uint32_t count = rn_runqueue_take_half(&processor->queue, spilled);
    spilled[count++] = goroutine;
    rn_spill(machine, processor, spilled, count);
}

bool rn_fetch(struct rn_machine *machine) {
    if (rn_global_length() == 0) return false;
    struct rn_processor *processor = rn_held(machine);
    struct rn_goroutine *batch[RN_RUNQUEUE_HALF];
    uint32_t count =
        rn_global_take(machine, batch, RN_RUNQUEUE_CAPACITY - rn_runqueue_length(&processor->queue));
    for (uint32_t i = 0; i < count; i++) {
        RN_OBSERVE(moved, machine, batch[i], RN_MOVE_FETCHED, processor);
        rn_append(machine, batch[i]);
    }
    return count > 0;
}

void rn_warm_successors(struct rn_machine *machine) {
    if (machine->plain) return;
    struct rn_runqueue *queue = &rn_held(machine)->queue;
    struct rn_goroutine *next = rn_runqueue_at(queue, 0), *after_next = rn_runqueue_at(queue, 1);
    struct rn_context *context = next ? rn_load(&next->context) : NULL;
    if (context) rn_prefetch(context, RN_WARM_STACK_BYTES);
    if (after_next) rn_prefetch(after_next, RN_CACHE_LINE);
}

RN_NOINLINE struct rn_goroutine *rn_dequeue_global_first(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    struct rn_goroutine *goroutine = NULL;
    if (rn_global_length() > 0 && rn_global_take(machine, &goroutine, 1) == 1) {
        RN_OBSERVE(dequeued, machine, goroutine, RN_PLACE_GLOBAL);
        rn_increase(&machine->slice, 1);
    } else {
        goroutine = rn_dequeue_local(machine, processor);
    }
    if (goroutine) processor->rounds_until_global = RN_GLOBAL_QUEUE_PERIOD;
    return goroutine;
}

RN_NOINLINE struct rn_goroutine *rn_dequeue_after_check(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    rn_timers_check(machine, &processor->timers);
    if (rn_retreat_if_colliding(machine)) return NULL;
    return rn_seam ? rn_seam->choose(machine) : rn_dequeue_in_order(machine, processor);
}
