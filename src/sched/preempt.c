#include "sched/preempt.h"

#include "os/signals.h"
#include "os/thread.h"
#include "sched/bound.h"
#include "sched/global.h"
#include "sched/machine.h"
#include "sched/queues.h"
#include "sched/slice.h"

#define TRUCE_TIME RN_TUNED(20 * RN_MILLISECOND, 2 * RN_MILLISECOND)

/* Its address also tells our timers' signals from anyone else's. */
static struct rn_signal_chain chain;
static _Atomic int64_t truce_until;

static bool truce_is_on(void) { return rn_monotonic_time() < atomic_load(&truce_until); }

/* A machine becomes `preempted` before it looks for a truce, so it either sees this one or is woken. */
void rn_truce_begin(int64_t now) {
    rn_spin_lock(&rn_scheduler.lock);
    atomic_store(&truce_until, now + TRUCE_TIME);
    rn_unlock(&rn_scheduler.lock);
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next) {
        if (rn_load(&machine->preempted)) rn_note_wake(&machine->note);
    }
}

bool rn_stay_stopped(struct rn_machine *machine) {
    if (truce_is_on()) return false;
    atomic_store(&machine->stopped_at, rn_monotonic_time());
    rn_sleep_outside(machine, RN_NEVER);
    return atomic_exchange(&machine->stopped_at, 0) != 0;
}

bool rn_release_latest_stopped(void) {
    struct rn_machine *latest = NULL;
    int64_t latest_time = 0;
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next) {
        int64_t time = rn_load(&machine->stopped_at);
        if (time <= latest_time) continue;
        latest = machine;
        latest_time = time;
    }
    if (latest && atomic_exchange(&latest->stopped_at, 0) != 0) rn_note_wake(&latest->note);
    return latest != NULL;
}

/* Behind a backlog in the global queue too, or only one batch of it would run for each slice of a hog. */
static void go_to_the_back(struct rn_machine *machine) {
    if (rn_global_length() == 0) {
        rn_step_aside(machine, true);
        return;
    }
    rn_record_yield(machine, true);
    rn_enqueue_global(machine, rn_current(machine));
}

/* Returns true when the timer has done its work. */
static bool stop_if_due(struct rn_machine *machine) {
    if (machine->announced) return true;
    if (truce_is_on() || !rn_regain_processor_in_place(machine)) return false;
    if (!rn_slice_is_over(machine)) return true;
    if (!rn_machine_is_spare()) return false;
    rn_unmark(machine, RN_MARK_YIELD);
    if (!rn_slice_end(machine)) return true;
    go_to_the_back(machine);
    rn_hand_off_and_bind(machine);
    return rn_regain_processor_in_place(machine);
}

static void on_signal(int signal, siginfo_t *information, void *context) {
    if (information->si_code == SI_TIMER && rn_tools_sample(information, context)) return;
    if (information->si_code != SI_TIMER || information->si_value.sival_ptr != &chain) {
        rn_signal_forward(&chain, signal, information, context);
        return;
    }
    struct rn_machine *machine = rn_machine_here();
    if (rn_load(&machine->inside) || rn_load(&machine->resting) || !rn_current(machine)) return;
    int error_number = *machine->error_number;
    machine->interrupted = context;
    rn_step_inside(machine);
    if (stop_if_due(machine)) rn_cpu_timer_set(rn_load(&machine->cpu_timer), 0);
    machine->interrupted = NULL;
    rn_step_outside(machine);
    *machine->error_number = error_number;
}

void rn_preempt_open(struct rn_machine *machine) {
    /* Under these the pool uses malloc, which a handler may not call nor a stopped thread be in. */
    if (RN_ADDRESS_SANITIZER || RN_THREAD_SANITIZER) return;
    rn_store(&machine->cpu_timer, rn_cpu_timer_create(rn_load(&machine->thread_id), SIGURG, &chain));
}

void rn_preempt_close(struct rn_machine *machine) {
    int timer = atomic_exchange(&machine->cpu_timer, -1);
    if (timer >= 0) rn_cpu_timer_delete(timer);
}

void rn_preempt_arm(struct rn_machine *machine) {
    int timer = rn_load(&machine->cpu_timer);
    if (timer < 0) return;
    rn_signal_take(SIGURG, on_signal,
                   &chain); /* each time, as the program may have installed its own since */
    rn_cpu_timer_set(timer, 1);
}

int rn_sampling_timer_start(int thread_id, void *cookie) {
    rn_signal_take(SIGURG, on_signal, &chain);
    int timer = rn_cpu_timer_create(thread_id, SIGURG, cookie);
    if (timer >= 0) rn_cpu_timer_set(timer, RN_MILLISECOND);
    return timer;
}
