/* What preemption and the hand-off of Ps deliver and cost. These have no counterpart in Go. */
#include "workload.h"

#include <err.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool stopping;

/* The process's CPU time while the caller sleeps, in percent of one core. */
static result cpu_use_during(int64_t milliseconds) {
    int64_t start = go_now(), used = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    go_sleep(milliseconds * GO_MS);
    used = read_clock(CLOCK_PROCESS_CPUTIME_ID) - used;
    return (result){100 * (double)used / (double)(go_now() - start), "%core", milliseconds};
}

/* Four endless loops, which take a jump of the clock for the end of a slice. */

enum { LOOPS = 4, MAX_SLICES = 1 << 16 };
static atomic_int_fast64_t time_run[LOOPS];
static int64_t slices[MAX_SLICES];
static atomic_int slice_count;

static int64_t watch_the_clock(int index, int64_t deadline) {
    int64_t began = read_clock(CLOCK_MONOTONIC);
    for (int64_t previous = began, now; previous < deadline; previous = now) {
        now = read_clock(CLOCK_MONOTONIC);
        if (now - previous < GO_MS && now < deadline) continue;
        time_run[index] += previous - began;
        slices[slice_count++ % MAX_SLICES] = previous - began;
        began = now;
    }
    return 1;
}

static int64_t run_loops(int64_t milliseconds) {
    return fan_out(LOOPS, watch_the_clock, read_clock(CLOCK_MONOTONIC) + milliseconds * GO_MS);
}

/* How far the worst loop's share of the time is from an even one. */
static result loop_unfairness(int64_t milliseconds) {
    int64_t ended = run_loops(milliseconds);
    double total = 0, worst = 0;
    for (int i = 0; i < LOOPS; i++) total += (double)time_run[i];
    for (int i = 0; i < LOOPS; i++) worst = fmax(worst, fabs((double)time_run[i] / total - 1.0 / LOOPS));
    return (result){100 * worst, "%points", ended};
}
WORKLOAD(loop_unfairness, 3000, loop_unfairness);

static result loop_slice_p95(int64_t milliseconds) {
    int64_t ended = run_loops(milliseconds);
    int64_t slice = percentile(slices, slice_count < MAX_SLICES ? slice_count : MAX_SLICES, 95);
    return (result){(double)slice / GO_MS, "ms", ended};
}
WORKLOAD(loop_slice_p95, 2000, loop_slice_p95);

static result loop_cpu(int64_t milliseconds) {
    start_hogs(LOOPS);
    return cpu_use_during(milliseconds);
}
WORKLOAD(loop_cpu, 2000, loop_cpu);

/* The most threads that the process had while a workload ran. */

static atomic_int_fast64_t most_threads;

static void *watch_threads(void *unused) {
    for (bool last = false; !last; usleep(2000)) {
        last = stopping;
        int64_t others = process_status("Threads:") - 1;
        if (others > most_threads) most_threads = others;
    }
    return unused;
}

static result peak_threads(result (*run)(int64_t n), int64_t n) {
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_threads, NULL) != 0) errx(1, "cannot start a thread");
    int64_t check = run(n).check;
    stopping = true;
    pthread_join(watcher, NULL);
    return (result){(double)most_threads, "threads", check};
}

/* Six hogs that loop on libc's locks and on a pthread mutex, beside short goroutines that need the same. */

static FILE *sink;

static int64_t use_locks(int index, int64_t n) {
    (void)n;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *block = allocate(1, 2048); /* too large for malloc's lock-free cache */
    fprintf(sink, "%d %p\n", index, block);
    pthread_mutex_lock(&lock);
    free(block);
    pthread_mutex_unlock(&lock);
    return 1;
}

static void hog_locks(void *unused) {
    (void)unused;
    while (!stopping) use_locks(0, 0);
}

static result lock_hogs_time(int64_t n) {
    sink = fopen("/dev/null", "we");
    if (!sink) err(1, "/dev/null");
    for (int i = 0; i < 6; i++) go_spawn(hog_locks, NULL);
    go_yield();
    int64_t start = go_now(), finished = fan_out((int)n, use_locks, 0);
    return (result){(double)(go_now() - start) / GO_S, "s", finished};
}
WORKLOAD(lock_hogs_time, 50000, lock_hogs_time);

static result lock_hogs_threads(int64_t n) { return peak_threads(lock_hogs_time, n); }
WORKLOAD(lock_hogs_threads, 50000, lock_hogs_threads);

/* Many jobs, each of which outlasts a slice. */

static int64_t compute_for(int index, int64_t duration) {
    volatile uint64_t state = (uint64_t)index + 1;
    int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + duration;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) state = churn(state, 5000);
    return 1;
}

static result long_jobs_time(int64_t n) {
    const int64_t each = 20 * GO_MS;
    int64_t start = go_now(), finished = fan_out((int)n, compute_for, each);
    return (result){(double)(go_now() - start) * go_maxprocs(0) / (double)(n * each), "x-ideal", finished};
}
WORKLOAD(long_jobs_time, 2000, long_jobs_time);

static result long_jobs_threads(int64_t n) { return peak_threads(long_jobs_time, n); }
WORKLOAD(long_jobs_threads, 2000, long_jobs_threads);

/* Blocking calls. */

static int64_t count_interruptions(int index, int64_t calls) {
    const struct timespec moment = {.tv_nsec = 20 * GO_US};
    int64_t interrupted = 0;
    for (int64_t i = 0; i < calls; i++) {
        compute_for(index, 20 * GO_US); /* so that the caller is worth preempting */
        int outcome = i % 2 ? nanosleep(&moment, NULL) : ppoll(NULL, 0, &moment, NULL);
        interrupted += outcome < 0 && errno == EINTR;
    }
    return interrupted;
}

static result interrupted_calls(int64_t n) {
    start_hogs(2 * go_maxprocs(0));
    return (result){(double)fan_out(10, count_interruptions, n / 10), "EINTR", n};
}
WORKLOAD(interrupted_calls, 100000, interrupted_calls);

static void tell_the_time(numbers_tx out) { go_send(out, go_now()); }
GO_FUNC(tell_the_time, numbers_tx);

/* How long a runnable goroutine waits when, after a quiet spell, another blocks without saying so. */
static result first_stall_p95(int64_t n) {
    int64_t *stalls = allocate(n, sizeof *stalls);
    numbers times = go_chan_make(numbers, 1);
    for (int64_t i = 0; i < n; i++) {
        go_sleep(30 * GO_MS);
        go(tell_the_time, times.tx);
        int64_t blocked = go_now();
        usleep(15000);
        go_recv(times, &stalls[i]);
        stalls[i] -= blocked;
    }
    result outcome = {(double)percentile(stalls, n, 95) / GO_MS, "ms", n};
    go_chan_release(times);
    free(stalls);
    return outcome;
}
WORKLOAD(first_stall_p95, 60, first_stall_p95);

/* How late things are served that fall due while one goroutine computes and the other Ps are idle. */

static result median_lateness(int64_t n, void (*start)(numbers_tx times)) {
    int64_t *late = allocate(n, sizeof *late);
    numbers times = go_chan_make(numbers, 1);
    for (int64_t i = 0; i < n; i++) {
        go_sleep(GO_MS);
        start(times.tx);
        compute_for(0, GO_MS);
        go_recv(times, &late[i]);
    }
    result outcome = {(double)percentile(late, n, 50) / GO_US, "us", n};
    go_chan_release(times);
    free(late);
    return outcome;
}

static void tell_the_lateness(numbers_tx out, int64_t due) { go_send(out, go_now() - due); }
GO_FUNC(tell_the_lateness, numbers_tx, int64_t);

static void set_timer(numbers_tx times) {
    const int64_t delay = 200 * GO_US;
    go_timer_detach(go_after(delay, tell_the_lateness, times, go_now() + delay));
}

static result timer_beside_work(int64_t n) { return median_lateness(n, set_timer); }
WORKLOAD(timer_beside_work, 300, timer_beside_work);

static int pipe_ends[2];

static void relay_stamps(numbers_tx out) {
    go_io input;
    if (go_io_adopt(pipe_ends[0], &input) != 0) errx(1, "cannot adopt a pipe");
    for (int64_t written; go_read_full(NULL, input, &written, sizeof written, NULL) == 0;) {
        tell_the_lateness(out, written);
    }
}
GO_FUNC(relay_stamps, numbers_tx);

static void write_stamp(numbers_tx times) {
    if (!pipe_ends[1]) {
        if (pipe(pipe_ends) != 0) err(1, "pipe");
        go(relay_stamps, times);
    }
    int64_t now = go_now();
    if (write(pipe_ends[1], &now, sizeof now) < 0) err(1, "write");
}

static result input_beside_work(int64_t n) { return median_lateness(n, write_stamp); }
WORKLOAD(input_beside_work, 300, input_beside_work);

/* What the monitor costs. */

static result idle_cpu(int64_t milliseconds) {
    fan_out(100, compute_for, 100 * GO_US);
    return cpu_use_during(milliseconds);
}
WORKLOAD(idle_cpu, 3000, idle_cpu);

static int64_t yield_until(int index, int64_t deadline) {
    for (; go_now() < deadline; go_yield()) compute_for(index, 10 * GO_US);
    return 1;
}

/* With one P, all the CPU time that the working thread did not use. */
static result monitor_cpu(int64_t milliseconds) {
    clockid_t worker;
    if (pthread_getcpuclockid(pthread_self(), &worker) != 0) errx(1, "the thread has no CPU clock");
    int64_t before = read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(worker);
    int64_t ended = fan_out(4, yield_until, go_now() + milliseconds * GO_MS);
    int64_t used = read_clock(CLOCK_PROCESS_CPUTIME_ID) - read_clock(worker) - before;
    return (result){100 * (double)used / (double)(milliseconds * GO_MS), "%core", ended};
}
WORKLOAD(monitor_cpu, 2000, monitor_cpu);

/* Busy goroutines beside other processes that keep every core busy, for the same time. */
static result run_on_a_loaded_machine(int64_t milliseconds) {
    int64_t deadline = read_clock(CLOCK_MONOTONIC) + milliseconds * GO_MS;
    for (long i = 0; i < 2 * sysconf(_SC_NPROCESSORS_ONLN); i++) {
        pid_t child = fork();
        if (child < 0) err(1, "fork");
        if (child > 0) continue;
        while (read_clock(CLOCK_MONOTONIC) < deadline) continue;
        _exit(0);
    }
    int64_t ended = fan_out(1000, yield_until, go_now() + milliseconds * GO_MS);
    while (wait(NULL) > 0) continue;
    return (result){.check = ended};
}

static result loaded_threads(int64_t n) { return peak_threads(run_on_a_loaded_machine, n); }
WORKLOAD(loaded_threads, 2000, loaded_threads);
