#include "sched/relief.h"

#include "sched/idle.h"
#include "sched/poller.h"

#define QUICK_TURN (12 * RN_MICROSECOND)
#define MANY_TURNS RN_TUNED(32, 2)
#define SMALL_BATCH 16
#define TOLERABLE_DELAY (100 * RN_MICROSECOND)
#define MEMORY_OF_DELAY RN_SECOND
#define MEMORY_OF_QUICK_TURNS (10 * RN_MILLISECOND)

/* Only the monitor writes these. */
static RN_FORGETTABLE _Atomic bool needs_sentry;
static RN_FORGETTABLE _Atomic int64_t quick_until; /* a time, since the monitor may sleep past it */

void rn_turns_add(struct rn_turns *seen, uint32_t count, int64_t cpu_time) {
    bool slow = cpu_time > ((int64_t)count + 1) * QUICK_TURN; /* one more is under way */
    seen->slow |= slow;
    seen->many_quick |= !slow && count >= MANY_TURNS;
}

static bool input_is_held_up(int64_t now) {
    int64_t since = now - TOLERABLE_DELAY;
    return rn_searcher_is_needed() && rn_poller_is_unattended(since) &&
           (rn_any_queue_has_work() || rn_poller_is_neglected(since));
}

int64_t rn_relief_review(struct rn_turns seen, int64_t now) {
    static RN_FORGETTABLE int64_t sentry_needed_until;
    static RN_FORGETTABLE bool suspected;
    bool held_up = input_is_held_up(now);
    if (seen.slow && (held_up || suspected)) sentry_needed_until = now + MEMORY_OF_DELAY;
    bool delayed = now < sentry_needed_until;
    if (rn_load(&needs_sentry) != delayed) rn_store(&needs_sentry, delayed);
    if (seen.slow || delayed) {
        rn_store(&quick_until, 0);
    } else if (seen.many_quick) {
        rn_store(&quick_until, now + MEMORY_OF_QUICK_TURNS);
    }
    /* One slow turn can hide among many quick ones. Over a short time it stands out. */
    suspected = held_up && !seen.slow && !suspected;
    return suspected ? now + TOLERABLE_DELAY : RN_NEVER;
}

bool rn_relief_needs_sentry(void) { return rn_load(&needs_sentry); }

bool rn_relief_is_needless(uint32_t goroutines) {
    return goroutines <= SMALL_BATCH && rn_poller_last_check() < rn_load(&quick_until);
}

bool rn_relief_keeps_up(int64_t now) {
    static RN_FORGETTABLE uint32_t grants;
    uint32_t earlier_grants = grants;
    grants = rn_load(&rn_scheduler.grants);
    return grants != earlier_grants && now < rn_load(&quick_until) &&
           rn_poller_last_check() >= now - TOLERABLE_DELAY;
}
