#include "sched/tidy.h"

#include "sched/idle.h"
#include "sched/machine.h"
#include "sched/pause.h"
#include "sched/pool.h"
#include "sched/seam.h"
#include "sched/settle.h"
#include "sched/spans.h"
#include "sched/stack.h"
#include "sched/thread_memory.h"

#define TIDY_STRETCH (RN_MILLISECOND / 2)
#define IDLE_TIME_BEFORE_RETIRING (2 * RN_TIDY_PERIOD)
#define SPARE_MACHINES 2

/* Caches pin the memory around what they hold, so empty them when the program has gone quiet. */
static void flush_caches_if_quiet(struct rn_machine *keeper) {
    enum { BURST = 1000, QUIET_RATIO = 16 };
    static uint32_t calls_at_flush;
    static uint32_t calls_at_last_look;
    uint32_t calls = 0;
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next) {
        calls += rn_load(&machine->calls);
    }
    uint32_t recent = calls - calls_at_last_look;
    calls_at_last_look = calls;
    if (calls - calls_at_flush < BURST || recent > (calls - calls_at_flush) / QUIET_RATIO) return;
    calls_at_flush = calls;

    rn_pause(keeper, RN_NEVER);
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next)
        rn_pool_flush(machine);
    for (int id = 0; id < rn_processor_count(); id++) rn_stacks_drain(rn_processors.all[id], 0);
    rn_unpause(keeper);
}

int64_t rn_tidy(struct rn_machine *keeper, int64_t now) {
    static enum { SURPLUS, PARKED, STACKS, SPANS } stage;
    if (!rn_seam) rn_coarse_time_update(now);
    if (stage == SURPLUS) {
        rn_retire_idle_machines(rn_processor_count() + SPARE_MACHINES, now - IDLE_TIME_BEFORE_RETIRING);
        rn_worker_stacks_reclaim();
        flush_caches_if_quiet(keeper);
        stage = PARKED;
    }
    if (stage == PARKED && rn_settle_stacks(keeper, now + TIDY_STRETCH)) stage = STACKS;
    if (stage == STACKS && rn_stacks_trim(keeper, now + TIDY_STRETCH)) stage = SPANS;
    if (stage != SPANS || !rn_spans_trim(now + TIDY_STRETCH)) return now;
    rn_pool_flush(keeper);
    stage = SURPLUS;
    return now + RN_TIDY_PERIOD;
}
