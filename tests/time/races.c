/* Stop, reset, release and detach, racing with expiry and with each other. */
#include "crew.h"

#include <sched.h>
#include <stdatomic.h>

#define ROUNDS 300

static int64_t short_delay(test_random *random) { return (int64_t)test_random_below(random, 40 * GO_US); }

GO_CHAN(verdicts, bool);

static void stop_and_report(go_timer *timer, uint64_t stream, verdicts_tx out) {
    test_random random = test_random_new(stream);
    test_dawdle(&random);
    go_send(out, go_timer_stop(timer));
}
GO_FUNC(stop_and_report, go_timer *, uint64_t, verdicts_tx);

static void receive_while_another_stops(int member, test_random *random) {
    (void)member;
    verdicts verdict = go_chan_make(verdicts, 1);
    for (int round = 0; round < ROUNDS; round++) {
        go_timer *timer = go_timer_new(short_delay(random));
        go(stop_and_report, timer, test_random_next(random), verdict.tx);
        bool stopped;
        go_case cases[] = {go_case_recv(go_timer_chan(timer), NULL), go_case_recv(verdict, &stopped)};
        bool received = go_select_cases(cases, 2) == 0;
        if (received) go_recv(verdict, &stopped);
        CHECK_NE(received, stopped);

        test_dawdle(random);
        cases[1] = go_case_default();
        CHECK_EQ(go_select_cases(cases, 2), 1);
        go_timer_release(timer);
    }
    go_chan_release(verdict);
}

TEST(a_tick_is_either_received_or_stopped) { test_crew(receive_while_another_stops); }

static void reset_near_expiry(int member, test_random *random) {
    go_timer *timer = member % 2 ? go_timer_new(1) : go_ticker_new(1);
    for (int round = 0; round < ROUNDS; round++) {
        go_timer_reset(timer, 1 + short_delay(random));
        test_dawdle(random);
        int64_t delay = 1 + short_delay(random), start = go_now(), tick;
        CHECK(go_timer_reset(timer, delay));
        go_recv(go_timer_chan(timer), &tick);
        CHECK_GE(tick, start + delay);
    }
    go_timer_release(timer);
}

TEST(no_stale_tick_follows_a_reset) { test_crew(reset_near_expiry); }

static atomic_int owed_calls;
static go_timer *shared;

static void pay_call(void) { owed_calls--; }
GO_FUNC(pay_call);

static void stop_and_reset_shared(int member, test_random *random) {
    (void)member;
    for (int round = 0; round < ROUNDS; round++) {
        if (test_random_below(random, 3) == 0) {
            owed_calls -= go_timer_stop(shared);
        } else {
            owed_calls += !go_timer_reset(shared, short_delay(random));
        }
        test_dawdle(random);
    }
}

TEST(each_start_of_a_shared_timer_is_called_or_prevented) {
    owed_calls = 1;
    shared = go_after(0, pay_call);
    test_crew(stop_and_reset_shared);
    WAIT_UNTIL(owed_calls <= 0);
    go_sleep(GO_MS);
    CHECK(!go_timer_stop(shared));
    CHECK_EQ(owed_calls, 0);
    go_timer_release(shared);
}

static void detach_near_expiry(int member, test_random *random) {
    (void)member;
    for (int round = 0; round < ROUNDS; round++) {
        owed_calls++;
        go_timer *timer = go_after(short_delay(random), pay_call);
        test_dawdle(random);
        go_timer_detach(timer);
    }
}

TEST(a_detached_call_is_made_once) {
    test_crew(detach_near_expiry);
    WAIT_UNTIL(owed_calls <= 0);
    go_sleep(GO_MS);
    CHECK_EQ(owed_calls, 0);
}

static void make_due(go_timer *timer) { go_timer_reset(timer, 0); }
GO_FUNC(make_due, go_timer *);

/* Freed memory is reused at once, so a late touch would disturb the next round's timer. */
static void release_on_receiving(int member, test_random *random) {
    (void)member;
    for (int round = 0; round < ROUNDS; round++) {
        go_timer_release(go_ticker_new(1 + short_delay(random)));
        go_timer *timer = go_timer_new(3600 * GO_S);
        int64_t start = go_now(), tick;
        go(make_due, timer);
        go_recv(go_timer_chan(timer), &tick);
        CHECK_GE(tick, start);
        go_timer_release(timer);
    }
}

TEST(release_may_follow_the_tick_at_once) { test_crew(release_on_receiving); }

static void tick_while_resizing(int member, test_random *random) {
    go_timer *ticker = go_ticker_new(30 * GO_US);
    for (int round = 0; round < ROUNDS / 3; round++) {
        if (member == 0 && round % 4 == 0) go_maxprocs(1 + (int)test_random_below(random, 5));
        go_ctx *ctx = go_ctx_with_timeout(NULL, short_delay(random));
        go_recv(go_timer_chan(ticker), NULL);
        go_recv(go_ctx_done(ctx), NULL);
        go_ctx_release(ctx);
        CHECK(go_timer_reset(ticker, 1 + short_delay(random)));
    }
    go_timer_release(ticker);
}

TEST(timers_survive_changes_of_gomaxprocs) { test_crew(tick_while_resizing); }

static atomic_bool visited, may_return;
static atomic_int turns, turn_of_timer;

static void hold_searcher(void) {
    visited = true;
    while (!may_return) sched_yield();
}
GO_FUNC(hold_searcher);

static void take_turn(bool is_timer) {
    int turn = ++turns;
    if (is_timer) turn_of_timer = turn;
}
GO_FUNC(take_turn, bool);

/* What it steals might compute for long. The monitor can upset a round by taking this goroutine's P. */
TEST(a_searcher_that_has_just_fired_a_timer_fires_the_next_before_it_steals) {
    enum { TRIALS = 40 };
    go_maxprocs(2);
    int timer_first = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        visited = may_return = false;
        turns = turn_of_timer = 0;
        go_timer_detach(go_after(0, hold_searcher));
        while (!visited) sched_yield();
        go_timer_detach(go_after(0, take_turn, true));
        go(take_turn, false);
        may_return = true;
        while (turns < 2 || !turn_of_timer) sched_yield();
        timer_first += turn_of_timer == 1;
        go_sleep(300 * GO_US);
    }
    CHECK_GT(timer_first, TRIALS / 2);
}
