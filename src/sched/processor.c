#include "sched/processor.h"

#include "os/memory.h"
#include "sched/await.h"
#include "sched/fatal.h"
#include "sched/loan.h"
#include "sched/monitor.h"
#include "sched/queues.h"

RN_FORGETTABLE struct rn_scheduler rn_scheduler;
RN_FORGETTABLE struct rn_processor_table rn_processors;

void rn_processor_give(struct rn_machine *actor, struct rn_machine *owner, struct rn_processor *processor) {
    assert(rn_load(&rn_scheduler.lock.held) && !rn_held(owner) && !rn_load(&processor->owner));
    /* The release pairs with the acquire in rn_owner_of, and publishes a new machine. */
    atomic_store_explicit(&processor->owner, owner, memory_order_release);
    rn_store(&owner->processor, processor);
    rn_end_watching(owner);
    rn_increase(&rn_scheduler.grants, 1);
    RN_OBSERVE(given, actor, owner, processor);
    if (rn_scheduler.monitor_asleep) {
        rn_scheduler.monitor_asleep = false;
        rn_coarse_time_update(rn_monotonic_time());
        rn_monitor_wake();
    }
}

bool rn_processor_give_idle(struct rn_machine *actor, struct rn_machine *owner) {
    struct rn_processor *processor = rn_scheduler.idle_processors;
    if (!processor) return false;
    rn_scheduler.idle_processors = processor->next_idle;
    atomic_fetch_sub(&rn_scheduler.idle, 1);
    if (rn_load(&rn_scheduler.wanted_machines) > rn_idle_processor_count()) {
        /* A searcher that was called for would find no P now. */
        rn_increase(&rn_scheduler.wanted_machines, -1);
        atomic_fetch_sub(&rn_scheduler.idle, RN_ONE_SEARCHER);
    }
    rn_processor_give(actor, owner, processor);
    return true;
}

static void disown(struct rn_machine *owner, struct rn_processor *processor) {
    assert(rn_load(&rn_scheduler.lock.held) && rn_held(owner) == processor &&
           rn_owner_of(processor) == owner);
    rn_stop_sharing(owner);
    rn_store(&processor->owner, NULL);
    rn_store(&owner->processor, NULL);
}

struct rn_processor *rn_processor_release(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    RN_OBSERVE(released, machine, processor);
    disown(machine, processor);
    return processor;
}

void rn_processor_take(struct rn_machine *actor, struct rn_processor *processor, enum rn_take_cause cause) {
    struct rn_machine *victim = rn_owner_of(processor);
    RN_OBSERVE(taken, actor, victim, processor, cause);
    disown(victim, processor);
}

void rn_processor_make_idle(struct rn_machine *actor, struct rn_processor *processor) {
    if (rn_load(&processor->loan) != RN_LOAN_NONE) rn_loan_abandon(actor, processor);
    processor->next_idle = rn_scheduler.idle_processors;
    rn_scheduler.idle_processors = processor;
    atomic_fetch_add(&rn_scheduler.idle, 1);
    if (rn_idle_processor_count() == rn_processor_count()) rn_increase(&rn_scheduler.rests, 1);
}

static struct rn_processor *create_processor(int id) {
    struct rn_processor *processor = rn_map(sizeof *processor);
    if (!processor) rn_fatal("out of memory: cannot map processor %d", id);
    RN_SANITIZE(rooted, processor, sizeof *processor, true);
    processor->id = id;
    processor->check_mask = rn_seam ? 0 : RN_SWITCHES_PER_CHECK - 1;
    processor->rounds_until_global = RN_GLOBAL_QUEUE_PERIOD;
    rn_store(&processor->timers.wake_at, RN_NEVER);
    return processor;
}

void rn_processors_add(struct rn_machine *actor, int new_count) {
    for (int id = new_count - 1; id >= rn_processor_count(); id--) {
        if (!rn_processors.all[id]) rn_processors.all[id] = create_processor(id);
        rn_processor_make_idle(actor, rn_processors.all[id]);
    }
    /* Pairs with rn_processor_count. */
    atomic_store_explicit(&rn_processors.count, new_count, memory_order_release);
}
