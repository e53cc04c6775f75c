#include "sched/relief.h"

#include "sched/idle.h"
#include "sched/poller.h"
#include "sched/watch.h"

#define QUICK_HANDLER (12 * RN_MICROSECOND)
#define BUSY_RATE RN_TUNED(20000, 1000)
#define MOST_LOAD 97
#define SMALL_BATCH 16
#define TOLERABLE_DELAY (100 * RN_MICROSECOND)
#define MEMORY_OF_DELAY RN_SECOND
#define MEMORY_OF_EASE (10 * RN_MILLISECOND)

/* Only the monitor writes. */
static RN_FORGETTABLE struct {
    /* A time, since the monitor may sleep past it. */
    _Alignas(RN_CACHE_LINE) _Atomic int64_t one_thread_until;
    _Atomic bool needs_sentry;
} advice;

static RN_FORGETTABLE struct {
    int64_t delay_until, slow_delay_until;
    uint32_t rests;
    bool suspicious;
} memory;

void rn_effort_add(struct rn_effort *effort, uint32_t inputs, int64_t cpu_time, int64_t elapsed) {
    effort->inputs += inputs;
    effort->cpu_time += cpu_time;
    effort->rate += inputs * RN_SECOND / (elapsed > RN_WATCH_PERIOD ? elapsed : RN_WATCH_PERIOD);
    effort->load += 100 * cpu_time / (elapsed + 1);
}

static bool input_is_held_up(int64_t now) {
    int64_t since = now - TOLERABLE_DELAY;
    return rn_searcher_is_needed() && rn_poller_is_unattended(since) &&
           (rn_any_queue_has_work() || rn_poller_is_neglected(since));
}

/* One slow handler can hide among many quick ones. It stands out in the short time until a second look. */
static void remember_delay(bool slow, int64_t now) {
    bool held_up = input_is_held_up(now);
    if (held_up) memory.delay_until = now + MEMORY_OF_DELAY;
    if (slow && (held_up || memory.suspicious)) memory.slow_delay_until = now + MEMORY_OF_DELAY;
    memory.suspicious = held_up && !memory.suspicious && now >= memory.slow_delay_until;
}

int64_t rn_relief_review(struct rn_effort effort, int64_t now) {
    bool slow = effort.blocked || effort.cpu_time > (effort.inputs + 1) * QUICK_HANDLER;
    remember_delay(slow, now);
    uint32_t rests = rn_load(&rn_scheduler.rests);
    int64_t until = rn_load(&advice.one_thread_until);
    bool saturated = rests == memory.rests || effort.load >= MOST_LOAD;
    if (slow || saturated || now < memory.slow_delay_until) {
        until = 0;
    } else if (effort.rate >= BUSY_RATE) {
        until = now + MEMORY_OF_EASE;
    }
    memory.rests = rests;

    bool needs_sentry = now < memory.delay_until && now >= until;
    if (rn_load(&advice.one_thread_until) != until) rn_store(&advice.one_thread_until, until);
    if (rn_load(&advice.needs_sentry) != needs_sentry) rn_store(&advice.needs_sentry, needs_sentry);
    return memory.suspicious ? now + TOLERABLE_DELAY : RN_NEVER;
}

bool rn_relief_needs_sentry(void) { return rn_load(&advice.needs_sentry); }

bool rn_relief_is_needless(uint32_t goroutines) {
    return goroutines <= SMALL_BATCH && rn_poller_last_check() < rn_load(&advice.one_thread_until);
}

bool rn_relief_keeps_up(int64_t now) {
    return now < rn_load(&advice.one_thread_until) && rn_poller_last_check() >= now - TOLERABLE_DELAY;
}
