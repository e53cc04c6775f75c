#include "sched/slice.h"

#include "sched/loan.h"
#include "sched/poller.h"
#include "sched/queues.h"
#include "sched/timer.h"

#define LONGEST_CARRY (3 * RN_MILLISECOND)

bool rn_check_for_wake_ups(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    rn_loan_settle(machine);
    struct rn_goroutine *before = rn_load(&processor->queue.runnext);
    rn_timers_check(machine, &processor->timers);
    struct rn_goroutine *after = rn_load(&processor->queue.runnext);
    rn_poller_check(machine, rn_now());
    return after && after != before;
}

bool rn_slice_end(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    rn_replace_next(machine, NULL);
    bool woke = rn_check_for_wake_ups(machine);
    /* What a timer woke may go first, but not twice running, or it could starve the queue. */
    if (processor->rounds_at_expiry == processor->rounds_until_global) rn_replace_next(machine, NULL);
    processor->rounds_at_expiry = woke ? processor->rounds_until_global : 0;
    /* With rounds as long as this one, every 61st is too seldom. */
    rn_fetch(machine);
    rn_increase(&machine->slice, 1);
    return rn_runqueue_has_work(&processor->queue);
}

void rn_slice_carry_over(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    if (!rn_load(&processor->queue.runnext) || rn_seam) return;
    if (rn_runqueue_length(&processor->queue) == 0 && rn_global_length() == 0) {
        processor->rounds_at_carry = 0;
        return;
    }
    int64_t now = rn_now();
    if (processor->rounds_at_carry != processor->rounds_until_global) {
        processor->rounds_at_carry = processor->rounds_until_global;
        processor->carried_since = now;
    } else if (now - processor->carried_since > LONGEST_CARRY) {
        rn_slice_end(machine);
    }
}

bool rn_gather_work(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    rn_loan_settle(machine);
    rn_timers_check(machine, &processor->timers);
    return rn_runqueue_has_work(&processor->queue) || rn_fetch(machine);
}
