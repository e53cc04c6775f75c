#include "sched/steal.h"

#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/poller.h"
#include "sched/queues.h"
#include "sched/timer.h"

#define SAMPLE_TIME 700            /* nanoseconds */
#define BRISK_CALLS RN_TUNED(4, 1) /* in a sample */
#define RUNNEXT_SAMPLES 3
#define SPIN_TIME (25 * RN_MICROSECOND)
#define SPIN_TIME_BETWEEN_NAPS (2 * RN_MICROSECOND)
#define NAP_TIME (50 * RN_MICROSECOND) /* the kernel's slack doubles it */
#define LEAST_PATIENCE (20 * RN_MICROSECOND)
#define MOST_PATIENCE (2 * RN_MILLISECOND)
#define WORTHWHILE_STAY (500 * RN_MICROSECOND)

/* Only a hint, so races on it are harmless. */
static _Atomic int64_t patience = LEAST_PATIENCE;

struct pace {
    bool brisk, switched;
};

static void spin_for(int64_t duration) {
    for (int64_t end = rn_monotonic_time() + duration; rn_monotonic_time() < end;) rn_cpu_relax();
}

static struct pace sample(struct rn_processor *victim, struct rn_machine *owner) {
    uint32_t calls = rn_load(&owner->calls);
    uint32_t switches = rn_load(&victim->switches);
    bool was_inside = rn_load(&owner->inside);
    spin_for(SAMPLE_TIME);
    calls = rn_load(&owner->calls) - calls;
    /* Slow calls, such as wide selects, count too if it does little else. */
    return (struct pace){.brisk =
                             calls >= BRISK_CALLS || (calls > 0 && was_inside && rn_load(&owner->inside)),
                         .switched = rn_load(&victim->switches) != switches};
}

static bool keep_loot(struct rn_machine *machine, struct rn_processor *victim, enum rn_move move,
                      struct rn_goroutine *const *loot, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        RN_OBSERVE(moved, machine, loot[i], move, victim);
        rn_append(machine, loot[i]);
    }
    rn_increase(&machine->counters.steals, count > 0);
    return count > 0;
}

static bool steal_half(struct rn_machine *machine, struct rn_processor *victim) {
    if (rn_runqueue_length(&victim->queue) == 0) return false;
    struct rn_goroutine *loot[RN_RUNQUEUE_HALF];
    rn_start_sharing(machine);
    return keep_loot(machine, victim, RN_MOVE_STOLEN, loot, rn_runqueue_take_half(&victim->queue, loot));
}

/* The last resort: its owner is likely to want it in a moment, so wait to see. */
static bool steal_next(struct rn_machine *machine, struct rn_processor *victim) {
    struct rn_goroutine *loot = rn_load(&victim->queue.runnext);
    struct rn_machine *owner = rn_owner_of(victim);
    for (int samples = 1; loot && owner && samples < RUNNEXT_SAMPLES; samples++) {
        if (sample(victim, owner).switched) return false;
    }
    if (!loot) return false;
    rn_start_sharing(machine);
    return keep_loot(machine, victim, RN_MOVE_STOLEN_NEXT, &loot,
                     rn_runqueue_take_next(&victim->queue, loot));
}

/* One look at every other P. Returns true if there is now something to take nearby. */
static bool look_around(struct rn_machine *machine, struct rn_survey *survey, bool impatient) {
    struct rn_processor *stalled = NULL;
    bool declined = false;
    int count = rn_processor_count();
    int first = (int)rn_random(machine, (uint32_t)count);
    for (int offset = 0; offset < count; offset++) {
        struct rn_processor *victim = rn_processors.all[(first + offset) % count];
        if (victim == rn_held(machine) || !rn_runqueue_has_work(&victim->queue)) continue;
        struct rn_machine *owner = rn_owner_of(victim);
        struct pace pace = owner ? sample(victim, owner) : (struct pace){0};
        if (pace.brisk || pace.switched) survey->lively = owner;
        if (pace.brisk && !impatient) {
            declined = true;
            survey->saw_backlog |= !pace.switched || rn_runqueue_length(&victim->queue) > 0;
            continue;
        }
        if (rn_global_length() > 0) return survey->may_fetch = true;
        if (steal_half(machine, victim)) return true;
        if (!pace.switched) stalled = victim;
    }
    if (rn_global_length() > 0) {
        if (!declined) return survey->may_fetch = true;
        survey->saw_backlog = true;
    }
    return stalled && steal_next(machine, stalled);
}

static void learn_from_stay(struct rn_machine *machine, int64_t ran_dry) {
    if (!machine->patient_steal_time) return;
    bool worthwhile = ran_dry - machine->patient_steal_time >= WORTHWHILE_STAY;
    rn_store(&patience, worthwhile ? LEAST_PATIENCE : rn_earlier(2 * rn_load(&patience), MOST_PATIENCE));
    machine->patient_steal_time = 0;
}

/* Staying a searcher spares a lively P the cost of waking someone at each hand-over. */
static bool nap(struct rn_machine *machine, struct rn_survey *survey, int64_t now) {
    rn_stop_sharing(machine);
    rn_offer_solo(survey->lively);
    if (!rn_nap(machine, rn_earlier(now + NAP_TIME, rn_timers_next_wake()))) return false;
    if (!survey->saw_backlog) survey->backlog_began = 0;
    survey->spin_began = rn_monotonic_time();
    survey->lively = NULL;
    survey->saw_backlog = false;
    survey->has_napped = true;
    return true;
}

bool rn_retreat_if_colliding(struct rn_machine *machine) {
    enum { ENOUGH_TO_JUDGE = 32, CALLS_PER_COLLISION = 200 };
    if (machine->collisions < ENOUGH_TO_JUDGE) return false;
    uint32_t calls = rn_load(&machine->calls) - machine->calls_before_collisions;
    bool colliding = calls / machine->collisions < CALLS_PER_COLLISION;
    machine->calls_before_collisions += calls;
    machine->collisions = 0;
    if (!colliding || rn_processor_count() - rn_idle_processor_count() - rn_searcher_count() < 2)
        return false;

    rn_spill_all(machine, rn_held(machine));
    rn_stop_sharing(machine);
    machine->patient_steal_time = rn_monotonic_time(); /* so that this counts as a short stay */
    return true;
}

struct rn_survey rn_survey_begin(struct rn_machine *machine, int64_t now) {
    return (struct rn_survey){.began = now, .spin_began = now, .may_fetch = machine->sharing};
}

bool rn_survey_continue(struct rn_machine *machine, struct rn_survey *survey, int64_t now) {
    survey->may_fetch = false;
    bool impatient = survey->backlog_began && now - survey->backlog_began >= rn_load(&patience);
    if (look_around(machine, survey, impatient)) {
        if (impatient) machine->patient_steal_time = now;
        return true;
    }
    if (impatient) survey->backlog_began = 0;
    if (survey->saw_backlog && !survey->backlog_began) {
        survey->backlog_began = now;
        learn_from_stay(machine, survey->began);
    }

    /* Spinning pays only while others run, and a few spinners find all that many would. */
    int searchers = rn_searcher_count() - rn_poller_occupies_searcher();
    int running = rn_processor_count() - rn_idle_processor_count() - searchers;
    if (running <= 0 || 2 * (searchers - 1) >= running) return false;

    int64_t spun = now - survey->spin_began;
    if (survey->lively && spun >= (survey->has_napped ? SPIN_TIME_BETWEEN_NAPS : SPIN_TIME)) {
        return nap(machine, survey, now);
    }
    if (spun >= SPIN_TIME) return false;
    spin_for(SAMPLE_TIME / 4); /* each look costs the others a cache miss */
    return true;
}
