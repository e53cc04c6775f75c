#include "sched/machine.h"

#include "os/memory.h"
#include "os/signals.h"
#include "os/thread.h"
#include "sched/adopt.h"
#include "sched/bound.h"
#include "sched/fatal.h"
#include "sched/goroutine.h"
#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/pause.h"
#include "sched/pool.h"
#include "sched/preempt.h"
#include "sched/seam.h"
#include "sched/search.h"
#include "sched/settings.h"
#include "sched/thread_memory.h"

#include <pthread.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the C++ ABI's name */
extern struct rn_exception_state *__cxa_get_globals(void) __attribute__((weak));

RN_FORGETTABLE struct rn_machine *rn_main_machine;
RN_FORGETTABLE _Atomic int rn_worker_count;

static RN_FORGETTABLE _Atomic(struct rn_machine *) all_machines;
/* Taken outside, by threads that cannot be preempted. */
static RN_FORGETTABLE struct rn_lock registry_lock;
static RN_FORGETTABLE struct rn_machine *unused_machines;
static sigset_t worker_signal_mask;
static pthread_key_t plain_thread_key;
static struct rn_exception_state no_exceptions;

struct rn_machine *rn_first_machine(void) {
    return atomic_load(&all_machines);
}

int64_t rn_goroutine_count(void) {
    int64_t count = 0;
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next) {
        count += rn_load(&machine->counters.created) - rn_load(&machine->counters.ended);
    }
    return count;
}

static struct rn_machine *find_record(void) {
    static RN_FORGETTABLE struct rn_supply records;
    rn_spin_lock(&registry_lock);
    struct rn_machine *machine = unused_machines;
    if (machine) {
        unused_machines = machine->next_idle;
    } else if ((machine = rn_supply_take(&records, sizeof *machine))) {
        machine->next = rn_first_machine();
        machine->id = machine->next ? machine->next->id + 1 : 0;
        rn_store(&machine->cpu_timer, -1);
        RN_SANITIZE(rooted, machine, sizeof *machine, true);
        atomic_store(&all_machines, machine);
    }
    rn_unlock(&registry_lock);
    if (!machine) rn_fatal("out of memory: cannot map a thread's state");
    return machine;
}

static void open_worker(struct rn_machine *machine, void *signal_stack) {
    if (!signal_stack) rn_fatal("out of memory: cannot map a signal stack");
    rn_signal_set_stack(signal_stack, RN_SIGNAL_STACK_SIZE);
    if (rn_settings.cpu_timers) rn_preempt_open(machine);
    pthread_sigmask(SIG_SETMASK, &worker_signal_mask, NULL);
}

static struct rn_machine *open_machine(enum rn_machine_kind kind, void *signal_stack) {
    struct rn_exception_state *exceptions = __cxa_get_globals ? __cxa_get_globals() : &no_exceptions;
    RN_SANITIZE(concealed, true);
    struct rn_machine *machine = find_record();
    RN_SANITIZE(concealed, false);
    if (kind == RN_MACHINE_WORKER) RN_SANITIZE(worker_started, machine);
    if (kind == RN_MACHINE_SERVICE) RN_SANITIZE(concealed, true);
    rn_pause_admit();
    rn_unmark(machine, ~(uint32_t)RN_MARK_PAUSE);
    rn_mark(machine, rn_standing_marks | (kind == RN_MACHINE_PLAIN ? RN_MARK_PLAIN : 0));
    rn_step_inside(machine);

    machine->plain = kind == RN_MACHINE_PLAIN;
    machine->slow_exit = machine->plain || rn_seam;
    machine->error_number = go_errno_location();
    machine->exceptions = exceptions;
    machine->binding_count = 0;
    machine->retiring = false;
    machine->random_state = (uint64_t)rn_monotonic_time() ^ (uintptr_t)machine << 16;
    rn_increase(&machine->slice, 1);
    rn_store(&machine->thread_id, rn_thread_id());
    machine->thread_stack_end = rn_thread_stack_end();
    rn_store(&machine->kind, (uint8_t)kind);
    rn_this_machine = machine;
    if (kind == RN_MACHINE_WORKER) open_worker(machine, signal_stack);
    rn_tools_thread_changed(machine);
    return machine;
}

/* At most two of the program's own threads become workers, so their signal stacks are never unmapped. */
struct rn_machine *rn_machine_open(enum rn_machine_kind kind) {
    return open_machine(kind, kind == RN_MACHINE_WORKER ? rn_map_for_stacks(RN_SIGNAL_STACK_SIZE) : NULL);
}

void rn_machine_close(struct rn_machine *machine) {
    if (rn_load(&machine->kind) == RN_MACHINE_WORKER) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, NULL);
        rn_preempt_close(machine);
        rn_signal_set_stack(NULL, 0);
        atomic_fetch_sub(&rn_worker_count, 1);
    }
    if (rn_load(&machine->kind) == RN_MACHINE_SERVICE) RN_SANITIZE(concealed, false);
    rn_pool_flush(machine);
    rn_store(&machine->kind, RN_MACHINE_UNUSED);
    rn_tools_thread_changed(machine);
    rn_this_machine = &rn_unattached;
    rn_step_outside(machine);
    rn_spin_lock(&registry_lock);
    machine->next_idle = unused_machines;
    unused_machines = machine;
    rn_unlock(&registry_lock);
}

void rn_worker_main(void *signal_stack) {
    rn_thread_set_name("runnext-worker");
    struct rn_machine *machine = open_machine(RN_MACHINE_WORKER, signal_stack);
    rn_idle_wait(machine, RN_IDLE_JUST_STARTED);
    rn_schedule(machine);
    rn_machine_close(machine);
}

static struct rn_machine *open_plain(void) {
    struct rn_machine *machine = rn_machine_open(RN_MACHINE_PLAIN);
    struct rn_goroutine *stand_in = rn_allocate(machine, sizeof *stand_in);
    *stand_in = (struct rn_goroutine){.state = RN_GOROUTINE_ACTIVE, .thread = machine};
    rn_store(&machine->current, stand_in);
    return machine;
}

struct rn_machine *rn_attach_plain_thread(void) {
    int error_number = errno;
    rn_start_runtime();
    if (pthread_setspecific(plain_thread_key, &plain_thread_key) != 0) {
        rn_fatal("out of memory: cannot register a thread");
    }
    struct rn_machine *machine =
        rn_seam && rn_thread_id() == getpid() ? rn_adopt_main_thread() : open_plain();
    errno = error_number;
    return machine;
}

void rn_detach_plain_thread(void) {
    struct rn_machine *machine = rn_machine_here();
    if (!machine->plain || (rn_marks(machine) & RN_MARK_FORKED)) return;
    struct rn_goroutine *stand_in = rn_current(machine);
    rn_goroutine_clear_locals(stand_in, 0);
    rn_step_inside(machine);
    rn_store(&machine->current, NULL);
    rn_free(machine, stand_in, sizeof *stand_in);
    rn_machine_close(machine);
}

static void on_plain_thread_exit(void *unused) {
    (void)unused;
    rn_detach_plain_thread();
    struct rn_machine *adopted = rn_end_adoption();
    if (!adopted) return;
    rn_wake_for_processor(adopted, rn_give_up_processor(adopted));
    rn_machine_close(adopted);
}

void rn_machines_prepare(void) {
    pthread_sigmask(SIG_SETMASK, NULL, &worker_signal_mask);
    sigdelset(&worker_signal_mask, SIGURG);
    sigdelset(&worker_signal_mask, SIGSEGV);
    sigdelset(&worker_signal_mask, SIGBUS);
    if (pthread_key_create(&plain_thread_key, on_plain_thread_exit) != 0) {
        rn_fatal("cannot start: the process has no pthread key left");
    }
}
