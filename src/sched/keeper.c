/* The keeper: creates workers when they are wanted, and in between does the tidying (tidy.h). */
#include "os/thread.h"
#include "sched/fatal.h"
#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/machine.h"
#include "sched/settings.h"
#include "sched/thread_memory.h"
#include "sched/tidy.h"

#include <string.h>

#define BURST_GAP (500 * RN_MICROSECOND)
#define MOST_SPARES 16

static struct rn_note note;
static _Atomic bool requested;
static _Atomic bool refused; /* by the system, at the latest attempt */

void rn_request_machine(void) {
    atomic_store(&requested, true);
    rn_note_wake(&note);
}

bool rn_machine_is_spare(void) {
    rn_spin_lock(&rn_scheduler.lock);
    bool spare = rn_scheduler.idle_machines != NULL;
    rn_unlock(&rn_scheduler.lock);
    if (!spare) rn_request_machine();
    return spare;
}

bool rn_machine_is_coming(void) {
    return atomic_load(&rn_worker_count) < rn_settings.thread_limit && !rn_load(&refused);
}

/*
 * One spare hides the time that a thread takes to start. While threads are used up as fast as they come, more
 * are started ahead: half as many as the burst has taken so far, if that many goroutines are waiting.
 */
static int spares_to_have(int burst) {
    size_t waiting = burst >= 2 ? rn_queued_goroutine_count() : 0;
    return 1 + (int)rn_smaller(rn_smaller((size_t)burst / 2, MOST_SPARES), waiting);
}

/* Under the scheduler lock. Counts no further than it matters. */
static int count_idle_machines(void) {
    int count = 0;
    for (struct rn_machine *idle = rn_scheduler.idle_machines; idle && count <= MOST_SPARES;
         idle = idle->next_idle) {
        count++;
    }
    return count;
}

/* Creates a worker if one is wanted, or fewer than `spares` are in hand. Returns whether it did. */
static bool create_worker(int spares) {
    bool at_limit = atomic_load(&rn_worker_count) >= rn_settings.thread_limit;
    rn_spin_lock(&rn_scheduler.lock);
    int lacking = rn_load(&rn_scheduler.wanted_machines) - rn_scheduler.starting_machines;
    bool needed = lacking > 0;
    bool create = needed || (count_idle_machines() - lacking < spares && !at_limit);
    rn_scheduler.starting_machines += create;
    rn_unlock(&rn_scheduler.lock);
    if (!create) return false;
    if (at_limit) {
        rn_fatal("thread limit reached: %d threads are running, blocked or locked; raise RUNNEXT_MAX_THREADS",
                 rn_settings.thread_limit);
    }

    atomic_fetch_add(&rn_worker_count, 1);
    int error = rn_worker_thread_start(rn_worker_main);
    rn_store(&refused, error != 0);
    if (error == 0) return true;
    atomic_fetch_sub(&rn_worker_count, 1);
    if (needed) {
        rn_fatal("thread limit reached: cannot create a thread beside the %d that run goroutines (%s); see "
                 "ulimit -u and ulimit -v",
                 atomic_load(&rn_worker_count), strerror(-error));
    }
    /* The program can do without a spare. Whoever comes to want this thread asks again. */
    rn_spin_lock(&rn_scheduler.lock);
    rn_scheduler.starting_machines--;
    rn_unlock(&rn_scheduler.lock);
    return false;
}

static void create_workers(void) {
    static RN_FORGETTABLE int burst;
    static RN_FORGETTABLE int64_t last_created;
    if (!atomic_exchange(&requested, false)) return;
    if (rn_monotonic_time() - last_created > BURST_GAP) burst = 0;
    while (create_worker(spares_to_have(burst))) {
        burst++;
        last_created = rn_monotonic_time();
    }
}

void *rn_keeper_main(void *unused) {
    rn_thread_set_name("runnext-keeper");
    struct rn_machine *keeper = rn_machine_open(RN_MACHINE_SERVICE);
    for (int64_t next_tidy = rn_monotonic_time() + RN_TIDY_PERIOD;;) {
        rn_rest(keeper);
        if (rn_monotonic_time() < next_tidy) rn_note_sleep(&note, next_tidy);
        create_workers();
        rn_step_inside(keeper);
        int64_t now = rn_monotonic_time();
        if (now >= next_tidy) next_tidy = rn_tidy(keeper, now);
    }
    return unused;
}
