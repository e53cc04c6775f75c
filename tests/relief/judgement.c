/* When one thread is judged to be enough for a server. The runtime is never started. */
#include "sched/processor.h"
#include "sched/relief.h"
#include "sched/watch.h"
#include "test.h"

int64_t __wrap_rn_poller_last_check(void);
bool __wrap_rn_poller_is_unattended(int64_t since);
bool __wrap_rn_poller_is_neglected(int64_t since);

static int64_t now = RN_SECOND, last_check;

int64_t __wrap_rn_poller_last_check(void) { return last_check; }
bool __wrap_rn_poller_is_unattended(int64_t since) { return last_check < since; }
bool __wrap_rn_poller_is_neglected(int64_t since) { return last_check < since; }

struct stretch {
    int64_t length; /* 0 for the monitor's usual period */
    uint32_t inputs;
    int64_t cpu_time;
    int64_t unattended; /* for this long at its end */
    bool restless, blocked;
};

static const struct stretch easy = {.inputs = 200, .cpu_time = RN_MILLISECOND};
static const struct stretch interrupted = {
    .inputs = 200, .cpu_time = RN_MILLISECOND, .unattended = 300 * RN_MICROSECOND};

/* Lets it pass, with one P idle, and has the monitor look. Returns how soon that wants to look again. */
static int64_t pass(struct stretch stretch) {
    if (!stretch.length) stretch.length = RN_WATCH_PERIOD;
    now += stretch.length;
    last_check = now - stretch.unattended;
    rn_store(&rn_scheduler.idle, 1);
    rn_increase(&rn_scheduler.rests, !stretch.restless);
    struct rn_effort effort = {.blocked = stretch.blocked};
    rn_effort_add(&effort, stretch.inputs, stretch.cpu_time, stretch.length);
    return rn_relief_review(effort, now) - now;
}

static bool one_thread_is_enough(void) { return rn_relief_is_needless(2); }

THREAD_TEST(an_easy_load_stays_on_one_thread_except_for_large_batches) {
    CHECK(!one_thread_is_enough());
    CHECK_GT(pass(easy), RN_SECOND);
    CHECK(one_thread_is_enough() && rn_relief_keeps_up(now) && !rn_relief_needs_sentry());
    CHECK(!rn_relief_is_needless(100));
    CHECK(!rn_relief_keeps_up(now + RN_MILLISECOND));
}

THREAD_TEST(a_quiet_server_is_not_taken_to_be_quick) {
    pass((struct stretch){.inputs = 1, .cpu_time = 5 * RN_MICROSECOND});
    CHECK(!one_thread_is_enough());
    pass((struct stretch){.length = RN_SECOND, .inputs = 200, .cpu_time = RN_MILLISECOND}); /* seldom seen */
    CHECK(!one_thread_is_enough());
    pass(easy);
    last_check = now + RN_SECOND; /* the monitor has slept */
    CHECK(!one_thread_is_enough());
}

THREAD_TEST(any_sign_of_strain_brings_help_at_once) {
    const struct stretch strained[] = {
        {.inputs = 200, .cpu_time = RN_MILLISECOND, .restless = true},
        {.inputs = 200, .cpu_time = RN_WATCH_PERIOD},
        {.inputs = 40, .cpu_time = RN_MILLISECOND},
        {.inputs = 200, .cpu_time = RN_MILLISECOND, .blocked = true},
    };
    for (size_t i = 0; i < rn_count_of(strained); i++) {
        pass(easy);
        CHECK(one_thread_is_enough());
        pass(strained[i]);
        CHECK(!one_thread_is_enough() && !rn_relief_keeps_up(now));
    }
}

THREAD_TEST(one_slow_handler_among_quick_ones_is_remembered_for_a_second) {
    int64_t soon = pass(interrupted);
    CHECK_LT(soon, RN_MILLISECOND);
    pass((struct stretch){.length = soon, .cpu_time = soon, .restless = true});
    for (int64_t end = now + RN_SECOND - RN_WATCH_PERIOD; now < end; pass(easy)) {
        CHECK(!one_thread_is_enough() && rn_relief_needs_sentry());
    }
    pass(easy);
    CHECK(one_thread_is_enough() && !rn_relief_needs_sentry());
}

THREAD_TEST(a_thread_that_waited_for_a_core_is_not_taken_to_be_slow) {
    int64_t soon = pass(interrupted);
    CHECK_GT(pass((struct stretch){.length = soon, .unattended = 400 * RN_MICROSECOND, .restless = true}),
             RN_SECOND);
    CHECK(rn_relief_needs_sentry());
    pass(easy);
    CHECK(one_thread_is_enough() && !rn_relief_needs_sentry());
}
