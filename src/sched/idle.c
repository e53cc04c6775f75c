#include "sched/idle.h"

#include "sched/await.h"
#include "sched/global.h"
#include "sched/handshake.h"
#include "sched/machine.h"
#include "sched/poller.h"
#include "sched/relief.h"
#include "sched/timer.h"

/* Under the scheduler lock. */
static RN_FORGETTABLE struct {
    struct rn_machine *machine;
    int64_t until;
    _Atomic bool polling;
    bool alerted;
} sentry;

static RN_FORGETTABLE _Atomic(struct rn_machine *) napper;

bool rn_sentry_is_polling(void) { return rn_load(&sentry.polling); }

static bool work_is_queued(const struct rn_processor *ignored) {
    for (int id = 0; id < rn_processor_count(); id++) {
        struct rn_processor *processor = rn_processors.all[id];
        if (processor != ignored && rn_runqueue_has_work(&processor->queue)) return true;
    }
    return rn_global_length() > 0;
}

bool rn_any_queue_has_work(void) { return work_is_queued(NULL); }

size_t rn_queued_goroutine_count(void) {
    size_t count = rn_global_length();
    for (int id = 0; id < rn_processor_count(); id++)
        count += rn_runqueue_length(&rn_processors.all[id]->queue);
    return count;
}

bool rn_all_is_idle(void) {
    return rn_idle_processor_count() == rn_processor_count() && rn_searcher_count() == 0 &&
           !rn_any_queue_has_work();
}

void rn_start_searching(struct rn_machine *machine) {
    if (machine->searching) return;
    machine->searching = true;
    atomic_fetch_add(&rn_scheduler.idle, RN_ONE_SEARCHER);
}

void rn_leave_searchers(struct rn_machine *machine) {
    if (machine->searching) atomic_fetch_sub(&rn_scheduler.idle, RN_ONE_SEARCHER);
    machine->searching = machine->keeps_batch = false;
    atomic_thread_fence(memory_order_seq_cst); /* pairs with rn_wake_for_global_work and rn_cover */
}

/* Virtual time passes only while someone searches. */
static bool work_needs_searcher(const struct rn_processor *ignored) {
    return rn_searcher_is_needed() &&
           (work_is_queued(ignored) || (rn_seam && rn_timers_next_wake() != RN_NEVER));
}

/* The monitor's next look would be too late to find a sentry. */
static bool sentry_is_urgent(void) {
    if (rn_relief_needs_sentry()) return true;
    int64_t wake_at = rn_timers_next_wake();
    return wake_at != RN_NEVER && wake_at - rn_now() < RN_SENTRY_HORIZON;
}

void rn_stop_searching(struct rn_machine *machine) {
    if (!machine->searching) return;
    struct rn_processor *unaided = machine->keeps_batch ? rn_held(machine) : NULL;
    rn_leave_searchers(machine);
    if (work_needs_searcher(unaided)) {
        rn_call_searcher(machine);
    } else if (rn_searcher_is_needed() && sentry_is_urgent()) {
        rn_cover(machine);
    }
}

void rn_wake_for_any_work(struct rn_machine *machine) {
    if (work_needs_searcher(NULL)) {
        rn_call_searcher(machine);
    } else {
        rn_cover(machine);
    }
}

void rn_wake_for_missed_work(struct rn_machine *monitor, int64_t now) {
    if (rn_relief_keeps_up(now) && !sentry_is_urgent()) return;
    if (rn_searcher_is_needed() && rn_any_queue_has_work()) rn_call_searcher(monitor);
    rn_cover(monitor);
}

struct rn_machine *rn_enlist_idle_machine(void) {
    struct rn_machine *sleeper = rn_scheduler.idle_machines;
    if (!sleeper) return NULL;
    rn_scheduler.idle_machines = sleeper->next_idle;
    sleeper->listed_idle = false;
    rn_start_searching(sleeper);
    return sleeper;
}

RN_NOINLINE void rn_call_searcher(struct rn_machine *machine) {
    rn_spin_lock(&rn_scheduler.lock);
    bool needed = rn_searcher_is_needed();
    struct rn_machine *sleeper = needed ? rn_enlist_idle_machine() : NULL;
    if (sleeper) {
        rn_processor_give_idle(machine, sleeper);
    } else if (needed) {
        /* The P stays idle meanwhile: creating the thread may have to wait for someone who needs a P. */
        atomic_fetch_add(&rn_scheduler.idle, RN_ONE_SEARCHER);
        rn_increase(&rn_scheduler.wanted_machines, 1);
    }
    rn_unlock(&rn_scheduler.lock);
    if (sleeper) {
        rn_note_wake(&sleeper->note);
    } else if (needed) {
        rn_request_machine();
    }
}

static void wake_napper(void) {
    struct rn_machine *sleeper = atomic_load(&napper);
    if (sleeper) rn_note_wake(&sleeper->note);
}

void rn_wake_for_global_work(struct rn_machine *machine) {
    atomic_thread_fence(memory_order_seq_cst); /* pairs with rn_leave_searchers and rn_nap */
    rn_wake_for_work(machine);
    wake_napper();
}

void rn_wake_for_processor(struct rn_machine *machine, struct rn_processor *processor) {
    atomic_thread_fence(memory_order_seq_cst); /* pairs with rn_wake_for_global_work */
    if (rn_runqueue_has_work(&processor->queue) || rn_global_length() > 0 || rn_seam) {
        rn_wake_for_global_work(machine);
    } else {
        rn_cover(machine);
    }
}

bool rn_nap(struct rn_machine *machine, int64_t deadline) {
    struct rn_machine *nobody = NULL;
    if (!atomic_compare_exchange_strong(&napper, &nobody, machine)) return false;
    if (!atomic_load(&rn_global_queue.urgent)) rn_sleep_outside(machine, deadline);
    atomic_store(&napper, NULL);
    return true;
}

int rn_awake_processor_count(void) {
    return rn_processor_count() - rn_idle_processor_count() - (rn_load(&napper) != NULL);
}

/* Under the scheduler lock. Alerts a sentry that would miss something; returns true if one is lacking. */
static bool review_sentry(void) {
    if (!rn_scheduler.idle_processors) return false;
    int64_t wake_at = rn_timers_next_wake();
    if (!sentry.machine) return wake_at != RN_NEVER || rn_poller_is_open();
    if (!sentry.alerted && (wake_at < sentry.until || rn_poller_is_open() != rn_sentry_is_polling())) {
        sentry.alerted = true;
        if (rn_sentry_is_polling()) {
            rn_poller_interrupt();
        } else {
            rn_note_wake(&sentry.machine->note);
        }
    }
    return false;
}

void rn_cover(struct rn_machine *machine) {
    /* Pairs with rn_leave_searchers, after which the sentry is reviewed. */
    atomic_thread_fence(memory_order_seq_cst);
    if (!rn_searcher_is_needed()) return;
    rn_spin_lock(&rn_scheduler.lock);
    bool lacking = review_sentry();
    rn_unlock(&rn_scheduler.lock);
    if (lacking) rn_call_searcher(machine);
}

static void search_again(struct rn_machine *machine) {
    if (!rn_scheduler.idle_processors) return;
    rn_start_searching(machine);
    rn_processor_give_idle(machine, machine);
}

/* Called, and returns, with the scheduler lock held. */
static void stand_sentry(struct rn_machine *machine) {
    struct rn_epoll_batch batch;
    batch.count = 0;
    int64_t until = sentry.until = rn_timers_next_wake();
    bool polling = rn_poller_is_open();
    sentry.machine = machine;
    sentry.alerted = false;
    rn_store(&sentry.polling, polling);
    rn_unlock(&rn_scheduler.lock);
    if (polling) {
        rn_poller_wait(machine, &batch, until);
    } else {
        rn_sleep_outside(machine, until);
    }

    bool has_work = batch.count > 0 || rn_now() >= rn_timers_next_wake();
    rn_spin_lock(&rn_scheduler.lock);
    if (polling && sentry.alerted) rn_poller_clear_interruption();
    sentry.machine = NULL;
    rn_store(&sentry.polling, false);
    if (has_work) search_again(machine);
    if (batch.count == 0) return;
    rn_unlock(&rn_scheduler.lock);
    rn_poller_dispatch(machine, &batch);
    if (!rn_held(machine)) rn_stop_sharing(machine);
    rn_spin_lock(&rn_scheduler.lock);
}

/* Under the scheduler lock: finds the machine something to do, or else puts it on the idle list. */
static void find_duty(struct rn_machine *machine) {
    rn_leave_searchers(machine);
    if (rn_load(&rn_scheduler.wanted_machines) > 0) {
        rn_increase(&rn_scheduler.wanted_machines, -1);
        machine->searching = true; /* it was counted when it was called for */
        search_again(machine);
    } else if (work_needs_searcher(NULL)) {
        search_again(machine);
    } else if (review_sentry()) {
        stand_sentry(machine);
    } else {
        machine->listed_idle = true;
        machine->idle_since = rn_monotonic_time();
        machine->next_idle = rn_scheduler.idle_machines;
        rn_scheduler.idle_machines = machine;
    }
}

bool rn_idle_wait(struct rn_machine *machine, enum rn_idle_cause cause) {
    rn_spin_lock(&rn_scheduler.lock);
    rn_scheduler.starting_machines -= cause == RN_IDLE_JUST_STARTED;
    if (rn_held(machine)) rn_processor_make_idle(machine, rn_processor_release(machine));
    while (!rn_held(machine) && !machine->retiring) {
        if (!machine->listed_idle) {
            find_duty(machine);
            continue;
        }
        rn_unlock(&rn_scheduler.lock);
        if (cause == RN_IDLE_HANDED_OVER) {
            rn_await_note(machine);
        } else {
            rn_sleep_outside(machine, RN_NEVER);
        }
        rn_spin_lock(&rn_scheduler.lock);
    }
    bool retiring = machine->retiring;
    rn_unlock(&rn_scheduler.lock);
    return !retiring;
}

void rn_retire_idle_machines(int keep, int64_t idle_before) {
    enum { BATCH = 32 };
    struct rn_machine *retired[BATCH];
    for (int count = BATCH; count == BATCH;) {
        count = 0;
        rn_spin_lock(&rn_scheduler.lock);
        struct rn_machine **link = &rn_scheduler.idle_machines;
        for (int position = 0; *link && count < BATCH; position++) {
            struct rn_machine *sleeper = *link;
            if (position < keep || sleeper->idle_since >= idle_before || sleeper == rn_main_machine) {
                link = &sleeper->next_idle;
                continue;
            }
            *link = sleeper->next_idle;
            sleeper->listed_idle = false;
            sleeper->retiring = true;
            retired[count++] = sleeper;
        }
        rn_unlock(&rn_scheduler.lock);
        for (int i = 0; i < count; i++) rn_note_wake(&retired[i]->note);
    }
}
