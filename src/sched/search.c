#include "sched/search.h"

#include "sched/bound.h"
#include "sched/guard.h"
#include "sched/idle.h"
#include "sched/loan.h"
#include "sched/poller.h"
#include "sched/queues.h"
#include "sched/slice.h"
#include "sched/steal.h"
#include "sched/timer.h"
#include "sched/transfer.h"

#define TIME_BETWEEN_VISITS (20 * RN_MICROSECOND) /* well within what a timer may be late */

static struct rn_goroutine *take_own(struct rn_machine *machine) {
    if (!rn_runqueue_has_work(&rn_held(machine)->queue) && !rn_seam) return NULL;
    rn_start_sharing(machine);
    rn_slice_carry_over(machine);
    return rn_dequeue(machine);
}

/*
 * Each visit to its store holds up a P that is starting timers, so a visitor lets a few gather. It waits for
 * them here, since other work that it found meanwhile might keep it for long. Returns the time.
 */
static int64_t await_visit(struct rn_timer_store *store, int64_t now) {
    for (int64_t allowed = rn_load(&store->next_visit); now < allowed; now = rn_now()) rn_cpu_relax();
    rn_store(&store->next_visit, now + TIME_BETWEEN_VISITS);
    return now;
}

static void run_timers_if_due(struct rn_machine *machine, struct rn_processor *processor, int64_t now) {
    if (now < rn_load(&processor->timers.wake_at)) return;
    if (processor != rn_held(machine) && rn_owner_of(processor) && !rn_seam)
        now = await_visit(&processor->timers, now);
    rn_start_sharing(machine);
    rn_timers_run(machine, &processor->timers, now);
}

/* Everything short of stealing. */
static struct rn_goroutine *look_nearby(struct rn_machine *machine, bool may_fetch, int64_t now) {
    struct rn_runqueue *queue = &rn_held(machine)->queue;
    run_timers_if_due(machine, rn_held(machine), now);
    if (!rn_runqueue_has_work(queue) && rn_global_length() > 0 &&
        (may_fetch || rn_load(&rn_global_queue.urgent))) {
        rn_start_sharing(machine);
        rn_fetch(machine);
    }
    if (!rn_runqueue_has_work(queue)) rn_poller_check(machine, now);
    for (int id = 0; id < rn_processor_count() && !rn_runqueue_has_work(queue); id++) {
        run_timers_if_due(machine, rn_processors.all[id], now);
    }
    return take_own(machine);
}

/* Returns NULL when the machine should sleep, or has lost its P. */
static struct rn_goroutine *search(struct rn_machine *machine) {
    while (rn_load(&rn_held(machine)->loan) != RN_LOAN_NONE) { /* again if a thief got what it woke */
        rn_loan_advance(machine);
        struct rn_goroutine *goroutine = rn_held(machine) ? take_own(machine) : NULL;
        if (goroutine || !rn_held(machine)) return goroutine;
    }
    rn_start_searching(machine);
    int64_t now = rn_now();
    struct rn_survey survey = rn_survey_begin(machine, now);
    while (rn_held(machine)) {
        struct rn_goroutine *goroutine = look_nearby(machine, survey.may_fetch, now);
        if (goroutine) return goroutine;
        if (!(rn_seam ? rn_seam->idle(machine) : rn_survey_continue(machine, &survey, now))) return NULL;
        if (rn_seam) survey.may_fetch = true;
        rn_step_inside(machine);
        now = rn_now();
    }
    return NULL;
}

static struct rn_goroutine *find_work(struct rn_machine *machine) {
    do {
        struct rn_goroutine *goroutine = rn_held(machine) ? search(machine) : NULL;
        if (goroutine) {
            rn_stop_searching(machine);
            rn_increase(&machine->slice, 1);
            return goroutine;
        }
    } while (rn_idle_wait(machine, RN_IDLE_NO_WORK));
    return NULL;
}

static void resume(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    for (unsigned attempts = 0; !rn_saved_context(goroutine);) rn_back_off(&attempts);
    if (goroutine->care & RN_CARE_BOUND) {
        rn_resume_bound(machine, goroutine);
        if (!rn_held(machine)) rn_idle_wait(machine, RN_IDLE_HANDED_OVER);
        return;
    }
    rn_transfer(machine, rn_route(machine, goroutine), &machine->scheduler_context);
    rn_guard_unpin_all(machine);
    if (machine->ended_stack) {
        machine->ended_stack->next = NULL;
        rn_stacks_free(machine->ended_stack);
        machine->ended_stack = NULL;
    }
}

void rn_schedule(struct rn_machine *machine) {
    while (!machine->retiring) {
        struct rn_goroutine *goroutine = machine->passed ? machine->passed : find_work(machine);
        machine->passed = NULL;
        if (goroutine) resume(machine, goroutine);
    }
    if (rn_held(machine)) rn_wake_for_processor(machine, rn_give_up_processor(machine));
}
