/* Nothing starves behind goroutines that keep runnext occupied, and waiting costs nothing. */
#include "common.h"

#include <poll.h>

static void bounce(ints_rx in, ints_tx out, bool locked) {
    if (locked) go_lock_thread();
    go_range (ball, in) go_send(out, ball);
}
GO_FUNC(bounce, ints_rx, ints_tx, bool);

static void start_rally_with(int locked_players) {
    ints there = go_chan_make(ints, 0), back = go_chan_make(ints, 0);
    go(bounce, there.rx, back.tx, locked_players > 0);
    go(bounce, back.rx, there.tx, locked_players > 1);
    go_send(there, 1);
}

static void start_rally(void) { start_rally_with(0); }
static void start_rally_with_a_locked_goroutine(void) { start_rally_with(1); }
static void start_rally_of_locked_goroutines(void) { start_rally_with(2); }

static void start_successor_and_block(void *unused) {
    go_spawn(start_successor_and_block, unused);
    go_blocking_begin();
    go_blocking_end();
}

static void start_blocking_dynasty(void) { go_spawn(start_successor_and_block, NULL); }

static void start_successor(void *unused) { go_spawn(start_successor, unused); }
static void start_dynasty(void) { go_spawn(start_successor, NULL); }

static void start_sized_dynasty(void);
GO_FUNC(start_sized_dynasty);
static void start_sized_dynasty(void) { go_with_stack(100000, start_sized_dynasty); }

static void yield_for_ever(void *unused) {
    (void)unused;
    for (;;) go_yield();
}

static void start_yielders(void) {
    for (int i = 0; i < 300; i++) go_spawn(yield_for_ever, NULL);
}

static void poll_a_channel_for_ever(void *unused) {
    (void)unused;
    ints line = go_chan_make(ints, 1);
    for (;; receive(line.rx)) go_send(line, 1); /* nearly always inside the library, and never blocked */
}

static void start_poller(void) { go_spawn(poll_a_channel_for_ever, NULL); }

static atomic_int runs;
static ints from_thread;
static int pipe_ends[2];

static void count_run(int index) {
    (void)index;
    runs++;
}

static void send_from_thread(void) {
    usleep(2000);
    go_send(from_thread, 7);
    usleep(20000);
    CHECK_EQ(write(pipe_ends[1], "x", 1), 1);
}

static void check_everything_else_runs(void (*start_load)(void)) {
    for (int i = 0; i < go_maxprocs(0); i++) start_load();
    go_yield();
    go_sleep(GO_MS);
    run_all(300, count_run); /* through both the local and the global queue */
    CHECK_EQ(runs, 300);

    from_thread = go_chan_make(ints, 0);
    CHECK_EQ(pipe(pipe_ends), 0);
    pthread_t thread = start_thread(send_from_thread);
    CHECK_EQ(receive(from_thread.rx), 7);
    CHECK_EQ(go_fd_wait(NULL, pipe_ends[0], POLLIN), POLLIN);
    go_blocking_begin();
    join_thread(thread);
    usleep(2000);
    go_blocking_end();
}

TEST(beside_goroutines_that_wake_each_other) { check_everything_else_runs(start_rally); }
TEST(beside_a_locked_goroutine_and_its_client) {
    check_everything_else_runs(start_rally_with_a_locked_goroutine);
}
TEST(beside_locked_goroutines_that_wake_each_other) {
    check_everything_else_runs(start_rally_of_locked_goroutines);
}
TEST(beside_goroutines_that_start_each_other_and_block) {
    check_everything_else_runs(start_blocking_dynasty);
}
TEST(beside_goroutines_that_start_each_other) { check_everything_else_runs(start_dynasty); }
TEST(beside_goroutines_that_start_each_other_on_sized_stacks) {
    check_everything_else_runs(start_sized_dynasty);
}
TEST(beside_goroutines_that_yield) { check_everything_else_runs(start_yielders); }
TEST(beside_goroutines_that_never_block) { check_everything_else_runs(start_poller); }

static void sleep_long(int index) { go_sleep((60 + index) * GO_S); }

TEST(waiting_uses_no_cpu) {
    go_waitgroup sleepers = {0};
    start_all(100, sleep_long, &sleepers);
    go_sleep(50 * GO_MS);
    int64_t before = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    go_sleep(scaled(5000) * GO_MS);
    CHECK_LT(nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - before, 5 * GO_MS); /* 0.1% of the full 5 s */
}
