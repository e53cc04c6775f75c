/* Changing GOMAXPROCS while goroutines run. */
#include "sched/bound.h"
#include "sched/fatal.h"
#include "sched/idle.h"
#include "sched/pause.h"
#include "sched/preempt.h"
#include "sched/queues.h"
#include "sched/stack.h"
#include "sched/timer.h"

#include <runnext/goroutine.h>

/* Under the scheduler lock. A goroutine that was running on the P goes on without one until it next needs it.
 */
static void withdraw(struct rn_machine *machine, struct rn_processor *processor) {
    struct rn_machine *owner = rn_owner_of(processor);
    if (owner) {
        rn_mark(owner, RN_MARK_PROCESSOR);
        rn_processor_take(machine, processor, RN_TAKE_RETIRED);
        if (owner != machine && rn_current(owner)) rn_preempt_arm(owner);
        rn_processor_make_idle(machine, processor);
    }
    struct rn_processor **link = &rn_scheduler.idle_processors;
    while (*link != processor) link = &(*link)->next_idle;
    *link = processor->next_idle;
    atomic_fetch_sub(&rn_scheduler.idle, 1);
}

static void hand_on_contents(struct rn_machine *machine, struct rn_processor *processor) {
    rn_spill_all(machine, processor);
    rn_timers_move(machine, &processor->timers, &rn_processors.all[0]->timers);
    rn_stacks_drain(processor, 0);
}

/* During a pause. Returns the old count. */
static int resize(struct rn_machine *machine, int count) {
    int previous = rn_processor_count();
    RN_OBSERVE(resized, machine, count);
    rn_spin_lock(&rn_scheduler.lock);
    if (count > previous) rn_processors_add(machine, count);
    for (int id = count; id < previous; id++) withdraw(machine, rn_processors.all[id]);
    atomic_store(&rn_processors.count, count);
    rn_unlock(&rn_scheduler.lock);
    for (int id = count; id < previous; id++) hand_on_contents(machine, rn_processors.all[id]);
    return previous;
}

int go_maxprocs(int count) {
    if (count > RN_MAX_PROCESSORS) rn_fatal("go_maxprocs(%d): the limit is %d", count, RN_MAX_PROCESSORS);
    struct rn_machine *machine = rn_enter();
    int previous = rn_processor_count();
    if (count > 0 && count != previous && !rn_seam) {
        rn_pause(machine, RN_NEVER);
        previous = resize(machine, count);
        rn_unpause(machine);
        if (!machine->plain) machine = rn_regain_processor(machine);
        rn_wake_for_work(machine);
        rn_cover(machine);
    }
    rn_leave(machine);
    return previous;
}
