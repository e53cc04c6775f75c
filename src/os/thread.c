#include "os/thread.h"

#include "os/call.h"
#include "os/clock.h"
#include "os/switch.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

/* ThreadSanitizer has a thread of its own. */
static _Atomic int checker_threads = RN_THREAD_SANITIZER;

static int start(const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    bool watches =
        RN_THREAD_SANITIZER && !atomic_flag_test_and_set(&started) && rn_process_thread_count() == 1;
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int error = pthread_create(&thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error == 0) pthread_detach(thread);
    /* In a forked child, clang's starts a second along with the process's first thread. */
    if (watches && rn_process_thread_count() == 3) rn_increase(&checker_threads, 1);
    return -error;
}

int rn_thread_start(void *(*run)(void *), void *argument) { return start(NULL, run, argument); }

int rn_thread_start_on(char *bottom, const char *top, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = -pthread_attr_setstack(&attributes, bottom, (size_t)(top - bottom));
    if (error == 0) error = start(&attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

size_t rn_thread_usual_stack_size(void) {
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

int rn_thread_id(void) { return (int)rn_system_call(SYS_gettid); }

bool rn_thread_exists(int thread_id) { return rn_system_call(SYS_tgkill, getpid(), thread_id, 0) != -ESRCH; }

void rn_thread_yield(void) { rn_system_call(SYS_sched_yield); }

void rn_thread_sleep(int64_t duration) {
    struct timespec length = rn_timespec(duration);
    rn_system_call(SYS_nanosleep, &length);
}

static RN_THREAD_LOCAL uintptr_t known_stack_end;

void rn_thread_set_stack_end(uintptr_t end) { known_stack_end = end; }

/* The kernel puts the program's name there; in a stack that libc has made, it is the thread's record. */
uintptr_t rn_thread_stack_end(void) {
    if (known_stack_end) return known_stack_end;
    return rn_thread_id() == getpid() ? getauxval(AT_EXECFN) : (uintptr_t)pthread_self();
}

void rn_thread_set_name(const char *name) { rn_system_call(SYS_prctl, PR_SET_NAME, name); }

void rn_thread_set_short_slice(int thread_id, bool wanted) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (rn_system_call(SYS_sched_getattr, thread_id, &attributes, sizeof attributes) != 0) return;
    if (attributes.policy != SCHED_OTHER) return;
    attributes.runtime = wanted ? 100 * RN_MICROSECOND : 0; /* kernels before 6.12 ignore it */
    rn_system_call(SYS_sched_setattr, thread_id, &attributes);
}

void rn_thread_request_promptness(void) {
    rn_system_call(SYS_prctl, PR_SET_TIMERSLACK, RN_MICROSECOND);
    rn_thread_set_short_slice(0, true);
}

/* The kernel's encoding of "the scheduler's clock for this thread", as pthread_getcpuclockid gives it. */
static clockid_t cpu_clock(int thread_id) { return (clockid_t)(~(unsigned)thread_id << 3 | 6U); }

int64_t rn_thread_cpu_time(int thread_id) {
    struct timespec time = {0};
    long error = rn_system_call(SYS_clock_gettime, cpu_clock(thread_id), &time);
    return error < 0 ? error : rn_nanoseconds(time);
}

static bool read_thread_file(int thread_id, const char *name, char *text, size_t capacity) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/%s", thread_id, name);
    return rn_read_small_file(path, text, capacity);
}

/* A field of a stat file, numbered as in proc(5). The second is a name that may hold anything. */
static const char *stat_field(const char *text, int number) {
    const char *position = strrchr(text, ')');
    for (int field = 2; position && field < number; field++) position = strchr(position + 1, ' ');
    return position ? position + 1 : "";
}

enum rn_thread_state rn_thread_state(int thread_id) {
    char text[128];
    if (read_thread_file(thread_id, "syscall", text, sizeof text)) {
        if (strncmp(text, "running", strlen("running")) == 0) return RN_THREAD_RUNNABLE;
        return strtol(text, NULL, 10) == SYS_futex ? RN_THREAD_ON_FUTEX : RN_THREAD_BLOCKED;
    }
    /* A process that has changed its user may read only this file. Any sleep may then be on a lock. */
    if (!read_thread_file(thread_id, "stat", text, sizeof text)) return RN_THREAD_UNKNOWN;
    return *stat_field(text, 3) == 'R' ? RN_THREAD_RUNNABLE : RN_THREAD_ON_FUTEX;
}

/* The file ends with the stack pointer and the address after the system call. */
struct rn_registers rn_thread_blocked_at(int thread_id) {
    char text[256];
    char *last = read_thread_file(thread_id, "syscall", text, sizeof text) ? strrchr(text, ' ') : NULL;
    if (!last) return (struct rn_registers){0};
    *last = '\0';
    const char *before = strrchr(text, ' ');
    return (struct rn_registers){.program_counter = strtoul(last + 1, NULL, 16) - 1,
                                 .stack_pointer = before ? strtoul(before, NULL, 16) : 0};
}

int rn_process_thread_count(void) {
    char text[512];
    if (!rn_read_small_file("/proc/self/stat", text, sizeof text)) return 0;
    bool main_thread_ended = *stat_field(text, 3) == 'Z';
    return (int)strtol(stat_field(text, 20), NULL, 10) - main_thread_ended - rn_load(&checker_threads);
}

size_t rn_process_arguments(char *words, size_t capacity) {
    size_t length = rn_read_small_file("/proc/self/cmdline", words, capacity);
    return length < capacity - 1 ? length : 0;
}

/* The first release with CONFIG_POSIX_CPU_TIMERS_TASK_WORK. Trying it out would cost a tick at each start. */
bool rn_cpu_timers_spare_system_calls(void) {
#if defined(__x86_64__)
    const char *first = "5.9";
#else
    const char *first = "5.16";
#endif
    struct utsname kernel;
    return uname(&kernel) == 0 && strverscmp(kernel.release, first) >= 0;
}

int rn_cpu_timer_create(int thread_id, int signal, void *cookie) {
    /* The kernel's struct sigevent; the C libraries name its thread field differently. */
    struct {
        void *value;
        int signal, notify, thread_id, padding[11];
    } event = {.value = cookie, .signal = signal, .notify = SIGEV_THREAD_ID, .thread_id = thread_id};
    int timer = 0;
    long error = rn_system_call(SYS_timer_create, cpu_clock(thread_id), &event, &timer);
    return error < 0 ? (int)error : timer;
}

void rn_cpu_timer_set(int timer, int64_t delay) {
    struct itimerspec setting = {.it_value = rn_timespec(delay), .it_interval = rn_timespec(RN_MILLISECOND)};
    rn_system_call(SYS_timer_settime, timer, 0, &setting);
}

void rn_cpu_timer_delete(int timer) { rn_system_call(SYS_timer_delete, timer); }
