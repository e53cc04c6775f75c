#include "sched/monitor.h"

#include "os/thread.h"
#include "sched/deadlock.h"
#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/machine.h"
#include "sched/seam.h"
#include "sched/watch.h"

#define FASTEST_PERIOD (20 * RN_MICROSECOND)
#define SLOWEST_PERIOD (2500 * RN_MICROSECOND)
#define QUIET_LOOKS_BEFORE_SLEEP 2
#define FIRST_DEADLOCK_RECHECK (8 * RN_MILLISECOND)

static struct rn_note note;

void rn_monitor_wake(void) { rn_note_wake(&note); }

static void sleep_until(struct rn_machine *monitor, int64_t deadline) {
    rn_rest(monitor);
    rn_note_sleep(&note, deadline);
    rn_step_inside(monitor);
}

/* Returns whether nothing needs watching; the next P to be given out then wakes the monitor. */
static bool may_sleep(void) {
    rn_spin_lock(&rn_scheduler.lock);
    bool asleep = rn_scheduler.monitor_asleep = rn_all_is_idle();
    rn_unlock(&rn_scheduler.lock);
    return asleep;
}

static void sleep_while_idle(struct rn_machine *monitor) {
    uint32_t grants = rn_load(&rn_scheduler.grants);
    int64_t recheck = FIRST_DEADLOCK_RECHECK;
    while (rn_load(&rn_scheduler.grants) == grants && may_sleep()) {
        /* A thread that could have woken someone may end without a word, so keep checking. */
        int64_t wait = rn_check_for_deadlock(monitor) ? recheck : RN_SECOND;
        recheck = rn_earlier(2 * recheck, RN_SECOND);
        int64_t now = rn_monotonic_time();
        rn_coarse_time_update(now);
        sleep_until(monitor, rn_earlier(now + wait, rn_tools_tick(now)));
    }
}

void *rn_monitor_main(void *unused) {
    rn_thread_set_name("runnext-monitor");
    rn_thread_request_promptness();
    struct rn_machine *monitor = rn_machine_open(RN_MACHINE_SERVICE);
    int64_t period = RN_WATCH_PERIOD;
    int quiet_looks = 0;
    for (uint32_t grants = 0;;) {
        int64_t now = rn_monotonic_time();
        rn_coarse_time_update(now);
        struct rn_look look = rn_watch_all(monitor, now);
        /* Look often while that finds work stuck behind blocked threads, and seldom while it finds nobody. */
        bool all_idle = rn_idle_processor_count() == rn_processor_count() && rn_searcher_count() == 0;
        int64_t longest = all_idle ? SLOWEST_PERIOD : RN_WATCH_PERIOD;
        period = look.freed_work ? FASTEST_PERIOD : rn_earlier(period + period / 2, longest);

        bool quiet = all_idle && rn_load(&rn_scheduler.grants) == grants;
        grants = rn_load(&rn_scheduler.grants);
        quiet_looks = quiet ? quiet_looks + 1 : 0;
        if (quiet_looks >= QUIET_LOOKS_BEFORE_SLEEP) {
            sleep_while_idle(monitor);
            quiet_looks = 0;
            period = RN_WATCH_PERIOD;
            now = rn_monotonic_time();
        }
        sleep_until(monitor, rn_earlier(rn_earlier(now + period, look.next), rn_tools_tick(now)));
    }
    return unused;
}
