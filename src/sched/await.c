#include "sched/await.h"

#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/seam.h"
#include "sched/settings.h"

#define WATCH_STEP (10 * RN_MICROSECOND)
#define WATCH_STEPS 4
#define LONGEST_ABSTENTION 256

/* Two may pass the test for a free core at once, which costs only time. */
static RN_FORGETTABLE _Atomic int watchers;

static bool begin_watching(struct rn_machine *machine) {
    if (machine->sleeps_before_watching > 0 || rn_seam || rn_settings.cpu_count == 1) return false;
    if (rn_load(&watchers) + rn_awake_processor_count() >= rn_settings.cpu_count) return false;
    atomic_fetch_add(&watchers, 1);
    atomic_store(&machine->watching, true);
    return true;
}

void rn_end_watching(struct rn_machine *machine) {
    if (rn_load(&machine->watching) && atomic_exchange(&machine->watching, false))
        atomic_fetch_sub(&watchers, 1);
}

/* Returns whether the note was woken, and leaves the machine resting. */
static bool watch(struct rn_machine *machine, bool lingering) {
    rn_rest(machine);
    bool woken = false;
    for (int step = 0; step < WATCH_STEPS && !woken; step++) {
        bool alone = lingering && rn_searcher_count() == 1;
        woken = rn_note_spin(&machine->note, WATCH_STEP);
        if (alone && !woken && rn_searcher_count() == 1 && rn_any_queue_has_work()) break;
    }
    rn_end_watching(machine);
    machine->abstention = woken ? machine->abstention / 2
                                : (uint16_t)rn_smaller(4U * machine->abstention + 1, LONGEST_ABSTENTION);
    machine->sleeps_before_watching = woken ? 0 : machine->abstention;
    return woken;
}

void rn_await_note(struct rn_machine *machine) {
    if (begin_watching(machine)) {
        watch(machine, false);
    } else if (machine->sleeps_before_watching > 0) {
        machine->sleeps_before_watching--;
    }
    rn_sleep_outside(machine, RN_NEVER);
}

bool rn_linger_begin(struct rn_machine *machine) {
    if (rn_idle_processor_count() == rn_processor_count() || !begin_watching(machine)) return false;
    rn_start_searching(machine);
    return true;
}

void rn_linger(struct rn_machine *machine) {
    if (watch(machine, true)) {
        rn_sleep_outside(machine, RN_NEVER); /* consumes the wake-up */
    } else {
        rn_step_inside(machine);
    }
    rn_spin_lock(&rn_scheduler.lock);
    rn_leave_searchers(machine);
    rn_unlock(&rn_scheduler.lock);
    rn_wake_for_any_work(machine);
}
