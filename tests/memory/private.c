/* Goroutines that stay parked give memory back, and private stacks survive being kept as a copy. */
#include "common.h"

#include "sched/settings.h"

#include <netdb.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

static bool is_resident(const volatile void *address) {
    unsigned char state = 0;
    const char *byte = (const char *)address;
    CHECK_EQ(mincore((void *)(byte - (uintptr_t)byte % (uintptr_t)getpagesize()), 1, &state), 0);
    return state & 1;
}

/* Returns once the page is gone, or at once where stacks are never saved. */
static void wait_until_saved(const volatile void *address) {
    if (rn_settings.guard_markers) EVENTUALLY(!is_resident(address));
}

struct parcel {
    int numbers[40];
};
GO_CHAN(parcels, struct parcel);

static struct {
    ints in, out, selected, offered, never, closing;
    parcels large;
    go_mutex mutex;
    go_waitgroup gate;
    go_ctx *ctx;
} shared;

enum { RECEIVE, SEND, SELECT_RECEIVE, SELECT_SEND, CLOSE, LARGE, MUTEX, WAIT_GROUP, CONTEXT, WAIT_COUNT };
static _Atomic(volatile int *) frames[16];
static void (*wait_of_kind)(int kind);

static void wait_in_one_way(int kind) {
    int value = -1;
    bool open = true;
    struct parcel parcel;
    switch (kind) {
    case RECEIVE: CHECK(go_recv(shared.in, &value) && value == 11); break;
    case SEND: go_send(shared.out, 22); break;
    case SELECT_RECEIVE:
        go_select (go_on_recv(idle, shared.never, NULL), go_on_recv_ok(got, shared.selected, &value, &open),
                   go_on_timeout(late, 3600 * GO_S)) {
        case got: CHECK(open && value == 33); break;
        default: FAIL("the wrong case");
        }
        break;
    case SELECT_SEND: go_select (go_on_recv(idle, shared.never, NULL), go_on_send(sent, shared.offered, 44)) {
        case sent: break;
        case idle: FAIL("the wrong case");
        }
        break;
    case CLOSE: CHECK(!go_recv(shared.closing, &value) && value == 0); break;
    case LARGE:
        CHECK(go_recv(shared.large, &parcel) && parcel.numbers[0] == 55 && parcel.numbers[39] == 66);
        break;
    case MUTEX: go_mutex_lock(&shared.mutex); break;
    case WAIT_GROUP: go_wg_wait(&shared.gate); break;
    default: CHECK_EQ(go_ctx_sleep(shared.ctx, 3600 * GO_S), -ECANCELED);
    }
}

static void wait_privately(int kind) {
    go_stack_private();
    volatile int kept[300];
    for (int i = 0; i < 300; i++) kept[i] = kind * 1000 + i;
    frames[kind] = kept;
    wait_of_kind(kind);
    for (int i = 0; i < 300; i++) CHECK_EQ(kept[i], kind * 1000 + i);
}

/* Starts a goroutine for each kind of wait, and returns when all their stacks have been saved. */
static void save_waiters(int count, void (*wait)(int kind), go_waitgroup *running) {
    wait_of_kind = wait;
    start_all(count, wait_privately, running);
    for (int kind = 0; kind < count; kind++) {
        EVENTUALLY(frames[kind]);
        wait_until_saved(frames[kind]);
    }
}

TEST(every_wait_works_from_a_saved_stack) {
    ints *channels[] = {&shared.in,      &shared.out,   &shared.selected,
                        &shared.offered, &shared.never, &shared.closing};
    for (size_t i = 0; i < sizeof channels / sizeof *channels; i++) *channels[i] = go_chan_make(ints, 0);
    shared.large = go_chan_make(parcels, 0);
    shared.ctx = go_ctx_with_cancel(NULL);
    go_mutex_lock(&shared.mutex);
    go_wg_add(&shared.gate, 1);
    go_waitgroup running = {0};
    save_waiters(WAIT_COUNT, wait_in_one_way, &running);

    go_send(shared.in, 11);
    CHECK_EQ(receive(shared.out.rx), 22);
    go_send(shared.selected, 33);
    CHECK_EQ(receive(shared.offered.rx), 44);
    go_close(shared.closing);
    go_send(shared.large, (struct parcel){{[0] = 55, [39] = 66}});
    go_mutex_unlock(&shared.mutex);
    go_wg_done(&shared.gate);
    go_ctx_cancel(shared.ctx);
    go_wg_wait(&running);
}

static struct {
    go_rwmutex written, read;
    go_cond cond;
    bool signalled;
    go_once once;
    go_semaphore semaphore;
    go_timer *timer;
} locks = {.semaphore = GO_SEMAPHORE_INIT(1)};

enum {
    READ_LOCK,
    NEXT_WRITER,
    QUEUED_WRITER,
    COND,
    ONCE,
    SECOND_ONCE,
    SEMAPHORE,
    ABANDONED_SEMAPHORE,
    GROUP,
    GROUP_PLACE,
    TICK,
    LOCK_COUNT
};

static int pass_gate(void) {
    go_wg_wait(&shared.gate);
    return 77;
}
GO_FUNC(pass_gate);

static void wait_for_group(int members) {
    go_group *group = go_group_new(NULL);
    go_defer(go_group_release, group);
    go_group_limit(group, 1);
    for (int i = 0; i < members; i++) go_group_go(group, pass_gate);
    CHECK_EQ(go_group_wait(group), 77);
}

static void wait_for_a_lock(int kind) {
    int64_t tick = 0;
    switch (kind) {
    case READ_LOCK:
        go_rwmutex_rlock(&locks.written);
        go_rwmutex_runlock(&locks.written);
        break;
    case NEXT_WRITER: go_rwmutex_lock(&locks.read); break;
    case QUEUED_WRITER:
        go_rwmutex_lock(&locks.written);
        go_rwmutex_unlock(&locks.written);
        break;
    case COND:
        go_mutex_lock(&shared.mutex);
        while (!locks.signalled) go_cond_wait(&locks.cond, &shared.mutex);
        break;
    case ONCE:
    case SECOND_ONCE: CHECK_EQ(go_once_do(&locks.once, pass_gate), 77); break;
    case SEMAPHORE: CHECK_EQ(go_semaphore_acquire(NULL, &locks.semaphore, 1), 0); break;
    case ABANDONED_SEMAPHORE:
        CHECK_EQ(go_semaphore_acquire(shared.ctx, &locks.semaphore, 1), -ECANCELED);
        break;
    case GROUP: wait_for_group(1); break;
    case GROUP_PLACE: wait_for_group(2); break;
    default: CHECK(go_recv(go_timer_chan(locks.timer), &tick) && tick > 0);
    }
}

TEST(every_wait_on_a_lock_or_timer_works_from_a_saved_stack) {
    shared.ctx = go_ctx_with_cancel(NULL);
    locks.timer = go_timer_new(3600 * GO_S);
    go_rwmutex_lock(&locks.written);
    go_rwmutex_rlock(&locks.read);
    CHECK(go_semaphore_try_acquire(&locks.semaphore, 1));
    go_wg_add(&shared.gate, 1);
    go_waitgroup running = {0};
    save_waiters(LOCK_COUNT, wait_for_a_lock, &running);

    go_rwmutex_unlock(&locks.written);
    go_rwmutex_runlock(&locks.read);
    go_mutex_lock(&shared.mutex);
    locks.signalled = true;
    go_cond_signal(&locks.cond);
    go_mutex_unlock(&shared.mutex);
    go_ctx_cancel(shared.ctx);
    go_semaphore_release(&locks.semaphore, 1);
    go_wg_done(&shared.gate);
    go_timer_reset(locks.timer, 1);
    go_wg_wait(&running);
}

enum {
    READ,
    READ_TURN,
    ABANDONED_READ,
    WRITE,
    DATAGRAM,
    ACCEPT,
    WATCH,
    CLOSED,
    LOOKUP,
    DIAL,
    SIGNAL,
    PROCESS,
    OUTSIDE_COUNT
};

static struct {
    go_io near[OUTSIDE_COUNT], listener;
    int far[OUTSIDE_COUNT];
    go_signals signals;
    pid_t child;
    char flood[4 << 20];
} outside;

int __real_getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);
int __wrap_getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);

static atomic_bool resolver_may_answer;

/* A name server that is slow to say that every name is this machine. */
int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **list) {
    if (hints->ai_flags & AI_NUMERICHOST) return __real_getaddrinfo(host, service, hints, list);
    while (!resolver_may_answer) usleep(10000);
    return __real_getaddrinfo("127.0.0.1", service, hints, list);
}

static void wait_for_the_outside(int kind) {
    go_io io = outside.near[kind == READ_TURN ? READ : kind];
    char text[GO_ADDR_TEXT_SIZE] = "";
    go_addr address;
    size_t done = 0;
    int number = 0;
    switch (kind) {
    case READ:
    case READ_TURN: CHECK(go_read_full(NULL, io, text, 2, &done) == 0 && done == 2 && text[1] == 'b'); break;
    case ABANDONED_READ: CHECK_EQ(go_read(shared.ctx, io, text, 1), -ECANCELED); break;
    case WRITE:
        CHECK(go_write(NULL, io, outside.flood, sizeof outside.flood, &done) == -EPIPE && done > 0);
        break;
    case DATAGRAM: CHECK(go_read_from(NULL, io, text, sizeof text, &address) == 1 && text[0] == 'd'); break;
    case ACCEPT: CHECK_EQ(go_accept(NULL, outside.listener, &io), 0); break;
    case WATCH: CHECK_EQ(go_fd_wait(NULL, outside.far[WATCH], POLLIN), POLLIN); break;
    case CLOSED: CHECK_EQ(go_read(NULL, io, text, 1), -EBADF); break;
    case LOOKUP:
        CHECK_EQ(go_lookup(NULL, "tcp", "slow.invalid:80", &address, 1), 1);
        CHECK_STREQ(go_addr_text(&address, text), "127.0.0.1:80");
        break;
    case DIAL:
        CHECK_EQ(go_local_addr(outside.listener, &address), 0);
        (void)snprintf(text, sizeof text, "slow.invalid:%d", go_addr_port(&address));
        CHECK_EQ(go_dial(NULL, "tcp", text, &io), 0);
        break;
    case SIGNAL: CHECK(go_recv(outside.signals, &number) && number == SIGUSR1); break;
    default: CHECK_EQ(go_process_wait(NULL, outside.child), SIGKILL);
    }
}

TEST(every_wait_for_the_outside_works_from_a_saved_stack) {
    outside.child = fork();
    if (outside.child == 0) _exit((int)sleep(60));
    CHECK_GT(outside.child, 0);
    for (int kind = 0, ends[2]; kind < OUTSIDE_COUNT; kind++) {
        CHECK_EQ(socketpair(AF_UNIX, kind == DATAGRAM ? SOCK_DGRAM : SOCK_STREAM, 0, ends), 0);
        CHECK_EQ(go_io_adopt(ends[0], &outside.near[kind]), 0);
        outside.far[kind] = ends[1];
    }
    CHECK_EQ(go_listen(NULL, "tcp", "127.0.0.1:0", &outside.listener), 0);
    outside.signals = go_chan_make(go_signals, 1);
    CHECK_EQ(go_signal_notify(outside.signals.tx, SIGUSR1), 0);
    shared.ctx = go_ctx_with_cancel(NULL);
    go_waitgroup running = {0};
    save_waiters(OUTSIDE_COUNT, wait_for_the_outside, &running);

    CHECK_EQ(write(outside.far[READ], "abab", 4), 4);
    go_ctx_cancel(shared.ctx);
    CHECK_EQ(read(outside.far[WRITE], &(char){0}, 1), 1);
    CHECK_EQ(shutdown(outside.far[WRITE], SHUT_RDWR), 0);
    CHECK_EQ(write(outside.far[DATAGRAM], "d", 1), 1);
    CHECK_EQ(go_write(NULL, outside.near[WATCH], "w", 1, NULL), 0);
    CHECK_EQ(go_io_close(outside.near[CLOSED]), 0);
    resolver_may_answer = true;
    kill(getpid(), SIGUSR1);
    kill(outside.child, SIGKILL);
    go_wg_wait(&running);
}

static void read_a_greeting(int kind) {
    char text[8] = "";
    CHECK_EQ(go_read_full(NULL, outside.near[kind], text, 5, NULL), 0);
    CHECK_STREQ(text, "hello");
}

/* The poller makes these reads itself, into the copies. */
TEST(tcp_input_reaches_a_saved_stack) {
    enum { READERS = 4 };
    go_io far[READERS];
    go_addr address;
    char text[GO_ADDR_TEXT_SIZE];
    CHECK_EQ(go_listen(NULL, "tcp", "127.0.0.1:0", &outside.listener), 0);
    CHECK_EQ(go_local_addr(outside.listener, &address), 0);
    for (int i = 0; i < READERS; i++) {
        CHECK_EQ(go_dial(NULL, "tcp", go_addr_text(&address, text), &far[i]), 0);
        CHECK_EQ(go_accept(NULL, outside.listener, &outside.near[i]), 0);
    }
    go_waitgroup running = {0};
    save_waiters(READERS, read_a_greeting, &running);
    go_maxprocs(1); /* so that no other P is searching */
    for (int i = 0; i < READERS; i++) CHECK_EQ(go_write(NULL, far[i], "hello", 5, NULL), 0);
    go_wg_wait(&running);
}

#ifdef __GLIBC__
static void park_on_a_borrowed_stack(void) {
    volatile int local = 5;
    go_wg_wait(&shared.gate);
    CHECK_EQ(local, 5);
}

/* One coroutine's stack is in static memory and the other's is the main thread's, either side of ours. */
static char *coroutine_stacks[2];
enum { COROUTINE_STACK_SIZE = 64 << 10 };

static void run_a_coroutine(int index) {
    go_stack_private();
    ucontext_t own, coroutine;
    CHECK_EQ(getcontext(&coroutine), 0);
    coroutine.uc_stack = (stack_t){.ss_sp = coroutine_stacks[index], .ss_size = COROUTINE_STACK_SIZE};
    coroutine.uc_link = &own;
    makecontext(&coroutine, park_on_a_borrowed_stack, 0);
    CHECK_EQ(swapcontext(&own, &coroutine), 0);
}

static void wait_at_the_gate(int kind) {
    (void)kind;
    go_wg_wait(&shared.gate);
}

THREAD_TEST(a_goroutine_parked_on_another_librarys_stack_is_left_alone) {
    static char low[COROUTINE_STACK_SIZE];
    char high[COROUTINE_STACK_SIZE];
    coroutine_stacks[0] = low;
    coroutine_stacks[1] = high;
    go_wg_add(&shared.gate, 1);
    go_waitgroup running = {0};
    start_all(2, run_a_coroutine, &running);
    go_sleep(10 * GO_MS);
    save_waiters(1, wait_at_the_gate, &running); /* by then the keeper has seen the older two */
    go_wg_done(&shared.gate);
    go_wg_wait(&running);
}

/* Its frame lies below the coroutine's stack, where the goroutine seems to have nothing in use. */
static __attribute__((noinline)) void run_a_coroutine_from_below(int index) {
    volatile int kept[4000];
    for (int i = 0; i < 4000; i++) kept[i] = i + 1;
    run_a_coroutine(index);
    for (int i = 0; i < 4000; i++) CHECK_EQ(kept[i], i + 1);
}

static void lend_part_of_the_stack(int index) {
    char part[COROUTINE_STACK_SIZE];
    coroutine_stacks[index] = part;
    run_a_coroutine_from_below(index);
    coroutine_stacks[index] = NULL;
}

TEST(a_coroutine_stack_may_be_part_of_the_goroutines_own) {
    go_wg_add(&shared.gate, 1);
    go_waitgroup running = {0};
    start_all(1, lend_part_of_the_stack, &running);
    go_sleep(10 * GO_MS);
    save_waiters(1, wait_at_the_gate, &running);
    go_wg_done(&shared.gate);
    go_wg_wait(&running);
}
#endif

/* Wake-ups are spread over the time in which the keeper saves these stacks, so some meet it half way. */
enum { RACERS = 2000 };
static ints mailboxes[RACERS];

static void race_with_the_keeper(int index) {
    go_stack_private();
    volatile int kept = index;
    CHECK_EQ(receive(mailboxes[index].rx), index);
    CHECK_EQ(kept, index);
}

TEST(waking_may_race_with_saving) {
    for (int i = 0; i < RACERS; i++) mailboxes[i] = go_chan_make(ints, 0);
    go_waitgroup running = {0};
    start_all(RACERS, race_with_the_keeper, &running);
    go_sleep(990 * GO_MS);
    for (int i = 0; i < RACERS; i++) {
        go_send(mailboxes[i * 7 % RACERS], i * 7 % RACERS);
        compute_for(10 * GO_US);
    }
    go_wg_wait(&running);
}

static void expose_a_local(void *unused) {
    (void)unused;
    go_stack_private();
    volatile int local = 1;
    frames[0] = &local;
    block_for_ever();
}

static void touch_a_saved_stack(void) {
    go_spawn(expose_a_local, NULL);
    EVENTUALLY(frames[0]);
    if (!rn_settings.guard_markers) return;
    wait_until_saved(frames[0]);
    *frames[0] = 2;
    FAIL("the write went through");
}

THREAD_TEST(touching_a_saved_stack_is_fatal) {
    test_child child = test_fork_main(touch_a_saved_stack);
    (void)go_now(); /* starts the runtime, which knows whether stacks can be saved here */
    if (rn_settings.guard_markers) {
        CHECK_ABORTED(child, "which called go_stack_private");
    } else {
        CHECK_SUCCEEDED(child);
    }
}

static __attribute__((noinline)) void go_deep(void) {
    volatile int deep[16 << 10];
    deep[0] = 1;
    frames[1] = deep; /* NOLINT(clang-analyzer-core.StackAddressEscape): the test looks at the dead frame */
}

static void park_after_going_deep(int unused) {
    (void)unused;
    volatile int local = 1;
    frames[0] = &local;
    go_deep();
    go_wg_wait(&shared.gate);
    CHECK_EQ(local, 2);
}

TEST(an_ordinary_stack_loses_only_its_dead_pages) {
    go_wg_add(&shared.gate, 1);
    go_waitgroup running = {0};
    start_all(1, park_after_going_deep, &running);
    EVENTUALLY(frames[1] && !is_resident(frames[1]));
    CHECK_EQ(*frames[0], 1);
    *frames[0] = 2;
    go_wg_done(&shared.gate);
    go_wg_wait(&running);
}
