/* A goroutine that blocks in the kernel gives up its P. */
#include "common.h"

#include <sys/resource.h>

static int ends[2];
static atomic_int entered;

static void read_a_byte(int index) {
    (void)index;
    char byte;
    entered++;
    CHECK_EQ(read(ends[0], &byte, 1), 1);
}

static void announce_and_read(int index) {
    go_blocking_begin();
    read_a_byte(index);
    go_blocking_end();
}

/* Has `count` readers blocked at once, then lets them go. Returns the number of threads at the peak. */
static long block_together(int count, void (*reader)(int index)) {
    CHECK_EQ(pipe(ends), 0);
    entered = 0;
    go_waitgroup readers = {0};
    start_all(count, reader, &readers);
    EVENTUALLY(entered == count);
    long threads = status_field("Threads");
    for (int i = 0; i < count; i++) CHECK_EQ(write(ends[1], "x", 1), 1);
    go_wg_wait(&readers);
    close(ends[0]);
    close(ends[1]);
    return threads;
}

TEST(unannounced_calls_stall_nobody) { CHECK_GT(block_together(20, read_a_byte), 20); }

TEST(idle_threads_are_reused) {
    long first = block_together(20, announce_and_read);
    for (int round = 0; round < 10; round++) CHECK_LE(block_together(20, announce_and_read), first + 20);
}

TEST(threads_retire_after_a_burst) {
    long before = status_field("Threads");
    CHECK_GT(block_together(200, announce_and_read), 200);
    WITHIN_TEN_SECONDS(status_field("Threads") <= before + go_maxprocs(0) + 16);
    block_together(20, announce_and_read);
}

static void fail_while_announced(int index) {
    go_blocking_begin();
    usleep(100 * index);
    CHECK_EQ(close(-1), -1);
    go_blocking_end();
    CHECK_EQ(errno, EBADF);
}

TEST(end_of_an_announced_call_keeps_errno) { run_all(20, fail_while_announced); }

static ints numbers;

static void use_the_library_while_announced(int index) {
    go_blocking_begin();
    go_blocking_begin();
    for (int i = 0; i < 20; i++) index ? go_send(numbers, i) : (void)CHECK_EQ(receive(numbers.rx), i);
    go_blocking_end();
    go_sleep(GO_US);
    go_blocking_end();
}

/* As the callback of a blocking function would. */
TEST(announced_call_may_call_back_into_the_library) {
    numbers = go_chan_make(ints, 0);
    run_all(2, use_the_library_while_announced);
}

FATAL_THREAD_TEST(thread_limit_is_a_clear_error, "RUNNEXT_MAX_THREADS") {
    setenv("RUNNEXT_MAX_THREADS", "20", 1);
    block_together(40, announce_and_read);
}

FATAL_THREAD_TEST(thread_limit_is_a_clear_error_for_unannounced_calls, "RUNNEXT_MAX_THREADS") {
    setenv("RUNNEXT_MAX_THREADS", "20", 1);
    block_together(40, read_a_byte);
}

static void hog_under_the_thread_limit(int index) {
    (void)index;
    compute_for(12 * GO_MS);
}

THREAD_TEST(hogs_alone_never_reach_the_thread_limit) {
    setenv("RUNNEXT_MAX_THREADS", "10", 1);
    run_all(16, hog_under_the_thread_limit);
    CHECK_LE(status_field("Threads"), 10 + 4);
}

static void forbid_more_threads(void) {
    enum { NOBODY = 65534 };
    if (getuid() == 0 && setuid(NOBODY) != 0) test_skip("the limit does not bind root");
    CHECK_EQ(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}), 0);
}

FATAL_TEST(refusal_of_a_thread_is_a_clear_error, "thread") {
    forbid_more_threads();
    block_together(40, announce_and_read);
}

/* The runtime would like a second thread, to serve the timer during the computation. */
TEST(refusal_of_a_spare_thread_is_survived) {
    go_maxprocs(1);
    forbid_more_threads();
    go_timer *timer = go_timer_new(GO_MS);
    compute_for(6 * GO_MS);
    CHECK(go_recv(go_timer_chan(timer), NULL));
    go_timer_release(timer);
}
