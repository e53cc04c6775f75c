/* Giving up the processor, to wait or to let others run, and being made runnable again. */
#include "sched/park.h"

#include "sched/await.h"
#include "sched/slice.h"

static RN_NOINLINE struct rn_machine *block_plain_thread(struct rn_machine *machine) {
    rn_stop_sharing(machine);
    /* The acquire pairs with the release in wake_plain_thread. */
    while (atomic_load_explicit(&rn_current(machine)->state, memory_order_acquire) == RN_GOROUTINE_WAITING) {
        rn_await_note(machine);
    }
    rn_start_sharing(machine);
    return machine;
}

static RN_NOINLINE void wake_plain_thread(struct rn_goroutine *stand_in) {
    struct rn_machine *thread = stand_in->thread;
    /* Pairs with the acquire in block_plain_thread. */
    atomic_store_explicit(&stand_in->state, RN_GOROUTINE_ACTIVE, memory_order_release);
    rn_note_wake(&thread->note);
}

struct rn_machine *rn_park_in_full(struct rn_machine *machine) {
    if (rn_unlikely(machine->plain)) return block_plain_thread(machine);
    RN_OBSERVE(parked, machine, rn_current(machine));
    return rn_reschedule(machine);
}

void rn_park_forever(struct rn_machine *machine) {
    rn_wait_begin(machine, RN_WAIT_FOREVER);
    for (;;) machine = rn_park(machine);
}

/* Returns false if it was a plain thread, which needs no queue. */
RN_INLINE bool activate(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    assert(rn_load(&goroutine->state) == RN_GOROUTINE_WAITING);
    if (rn_unlikely(goroutine->thread)) {
        wake_plain_thread(goroutine);
        return false;
    }
    rn_store(&goroutine->state, RN_GOROUTINE_ACTIVE);
    RN_OBSERVE(readied, machine, goroutine);
    return true;
}

void rn_ready_in_full(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    if (activate(machine, goroutine)) rn_enqueue_next(machine, goroutine);
}

void rn_ready_last(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    if (!activate(machine, goroutine)) return;
    if (!rn_held(machine)) {
        rn_enqueue_global(machine, goroutine);
        return;
    }
    rn_enqueue_last(machine, goroutine);
    rn_wake_for_work(machine);
}

struct rn_machine *rn_yield(struct rn_machine *machine, bool preempted) {
    return rn_give_way(machine, preempted);
}
