#include "sched/watch.h"

#include "os/thread.h"
#include "sched/global.h"
#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/loan.h"
#include "sched/machine.h"
#include "sched/poller.h"
#include "sched/preempt.h"
#include "sched/seam.h"

/*
 * A slice is first seen up to a period late, and the timer's signal comes up to a kernel tick after it is
 * armed. So the request goes out well before the end, and the timer follows at the next look.
 */
#define SLICE RN_TUNED(10 * RN_MILLISECOND, 3 * RN_MILLISECOND)
#define ASK_BEFORE_END RN_TUNED(9 * RN_MILLISECOND, SLICE)
#define EARLIEST_REQUEST RN_TUNED(2 * RN_MILLISECOND, 0)
#define PREEMPTED_PER_EXTRA_SLICE 16
#define LOCK_GRACE (150 * RN_MICROSECOND)
#define TIMER_GRACE (200 * RN_MICROSECOND)
#define STILL_TIME_WITHOUT_PROC (2 * RN_MILLISECOND)
#define THREAD_CREATION_GRACE (2 * RN_MILLISECOND)
#define CALLS_WORTH_SOLO RN_TUNED(64, 1)

/* Fails if the owner enters the library first. */
static bool take(struct rn_machine *monitor, struct rn_processor *processor, struct rn_machine *owner,
                 enum rn_take_cause cause) {
    rn_mark(owner, RN_MARK_PROCESSOR);
    rn_fence_all();
    rn_spin_lock(&rn_scheduler.lock);
    /* One that is just waking can seem neither inside nor resting. On g0 it would never end a loan. */
    bool taken = (rn_marks(owner) & RN_MARK_PROCESSOR) && !rn_is_inside(owner) && !rn_load(&owner->resting) &&
                 rn_current(owner) && rn_held(owner) == processor;
    struct rn_machine *borrower = NULL;
    if (taken && cause == RN_TAKE_BORROWED) {
        borrower = rn_load(&processor->loan) == RN_LOAN_NONE ? rn_enlist_idle_machine() : NULL;
        taken = borrower != NULL;
    }
    if (taken) rn_processor_take(monitor, processor, cause);
    if (borrower) {
        rn_loan_begin(processor, owner);
        rn_processor_give(monitor, borrower, processor);
    } else if (taken) {
        rn_processor_make_idle(monitor, processor);
    }
    rn_unlock(&rn_scheduler.lock);
    if (!taken) return false;

    if (borrower) {
        rn_thread_set_short_slice(rn_load(&borrower->thread_id), true); /* hogs may have every core */
        rn_note_wake(&borrower->note);
    } else {
        rn_increase(cause == RN_TAKE_BLOCKED ? &monitor->counters.hand_offs : &monitor->counters.preemptions,
                    1);
        rn_wake_for_processor(monitor, processor);
    }
    rn_preempt_arm(owner); /* even a blocked thread may wake and compute */
    return true;
}

static bool others_are_waiting(struct rn_processor *processor) {
    return rn_runqueue_has_work(&processor->queue) || rn_global_length() > 0 ||
           rn_load(&processor->loan) != RN_LOAN_NONE;
}

/* Returns whether the thread is blocked, as opposed to running or waiting for a core. */
static bool is_blocked(struct rn_machine *owner, int64_t cpu_time, int64_t now) {
    struct rn_watch *watch = &owner->watch;
    int64_t used = cpu_time - watch->cpu_time;
    bool lagging = 2 * used < now - watch->time;
    bool was_spared = watch->spared;
    watch->spared = false;
    if (used != 0) {
        watch->still_since = now;
        watch->ran_until = rn_earlier(watch->time + used, now);
    }
    if (!lagging || rn_is_inside(owner) || rn_load(&owner->resting)) return false;

    enum rn_thread_state state = rn_thread_state(rn_load(&owner->thread_id));
    if (state == RN_THREAD_RUNNABLE) return false;
    if (state == RN_THREAD_UNKNOWN && now - watch->still_since < STILL_TIME_WITHOUT_PROC) return false;
    if (state == RN_THREAD_BLOCKED || rn_load(&rn_scheduler.preempted_machines) == 0) return true;
    /* The lock should be free in a moment. Passing the P on meanwhile would only line others up behind it. */
    watch->spared = rn_release_latest_stopped() && !was_spared;
    return !watch->spared;
}

/* Returns false if the P was taken. */
static bool enforce_slice(struct rn_machine *monitor, struct rn_processor *processor,
                          struct rn_machine *owner, int64_t cpu_time) {
    struct rn_watch *watch = &owner->watch;
    uint32_t slice = rn_load(&owner->slice);
    if (watch->slice != slice) {
        watch->slice = slice;
        watch->slice_start = cpu_time;
    }
    /* Each preempted goroutine holds a thread, so slices grow as they pile up. */
    int64_t length = SLICE + SLICE * rn_load(&rn_scheduler.preempted_machines) / PREEMPTED_PER_EXTRA_SLICE;
    int64_t ask_after = length - rn_earlier(ASK_BEFORE_END, length - EARLIEST_REQUEST);
    if (cpu_time - watch->slice_start < ask_after) return true;

    bool asked = (rn_marks(owner) & RN_MARK_YIELD) && rn_load(&owner->expired_slice) == slice;
    if (!asked) watch->slice_start = cpu_time - ask_after; /* the rest counts from the request */
    if (!others_are_waiting(processor) ||
        rn_idle_processor_count() > rn_load(&rn_scheduler.wanted_machines)) {
        return true;
    }
    if (!asked) {
        rn_store(&owner->expired_slice, slice);
        rn_mark(owner, RN_MARK_YIELD);
        return true;
    }
    if (cpu_time - watch->slice_start >= length && take(monitor, processor, owner, RN_TAKE_OVERDUE))
        return false;
    rn_machine_is_spare();
    rn_preempt_arm(owner);
    return true;
}

/*
 * Something that the P should have noticed by now is waiting. Returns whether to look again soon: the
 * goroutine may have stopped calling the library, and a borrower may be on its way.
 */
static bool demand_attention(struct rn_machine *monitor, struct rn_processor *processor,
                             struct rn_machine *owner, bool hogging) {
    if (hogging && rn_machine_is_spare() && take(monitor, processor, owner, RN_TAKE_BORROWED)) return false;
    rn_mark(owner, RN_MARK_CHECK);
    return !hogging || rn_machine_is_coming();
}

static void watch_processor(struct rn_machine *monitor, struct rn_processor *processor, int64_t now,
                            bool poll_wanted, struct rn_look *look) {
    struct rn_machine *owner = rn_owner_of(processor);
    if (!owner || !rn_current(owner)) return;
    int64_t cpu_time = rn_thread_cpu_time(rn_load(&owner->thread_id));
    struct rn_watch *watch = &owner->watch;
    /* The thread has just ended, or a sandbox hides its clock. Slices must still end. */
    if (cpu_time < 0) cpu_time = watch->cpu_time + rn_earlier(now - watch->time, RN_WATCH_PERIOD);
    if (cpu_time < watch->cpu_time) watch->cpu_time = 0; /* the record has passed to a new thread */
    uint32_t calls = rn_load(&owner->calls) - watch->calls;
    bool blocked = is_blocked(owner, cpu_time, now);
    uint32_t inputs = rn_load(&owner->inputs) - watch->inputs;
    rn_effort_add(&look->effort, inputs, cpu_time - watch->cpu_time, now - watch->time);
    look->effort.blocked |= blocked;
    watch->inputs += inputs;
    watch->calls += calls;
    watch->cpu_time = cpu_time;
    watch->time = now;
    if (rn_seam) {
        if (rn_seam->is_stuck(owner, blocked))
            take(monitor, processor, owner, blocked ? RN_TAKE_BLOCKED : RN_TAKE_OVERDUE);
        return;
    }
    if (watch->spared) look->next = rn_earlier(look->next, now + LOCK_GRACE);
    if (blocked) {
        bool waiting = others_are_waiting(processor);
        if (take(monitor, processor, owner, RN_TAKE_BLOCKED)) look->freed_work |= waiting;
        return;
    }
    if (!enforce_slice(monitor, processor, owner, cpu_time)) return;
    if (calls >= CALLS_WORTH_SOLO) rn_offer_solo(owner);
    if (rn_load(&processor->loan) != RN_LOAN_NONE) rn_mark(owner, RN_MARK_CHECK);

    /* An idle P or a searcher serves timers and descriptors by itself. */
    if (rn_load(&rn_scheduler.idle) != 0) return;
    int64_t wake_at = rn_load(&processor->timers.wake_at);
    if (poll_wanted || wake_at <= now - TIMER_GRACE) {
        if (demand_attention(monitor, processor, owner, calls == 0))
            look->next = rn_earlier(look->next, now + TIMER_GRACE);
    } else if (calls == 0 && wake_at != RN_NEVER) {
        look->next = rn_earlier(look->next, wake_at + TIMER_GRACE);
    }
}

/* The thread that creates machines may be waiting for a lock that a stopped thread holds. */
static void watch_thread_creation(int64_t now) {
    static int64_t last_satisfied;
    if (rn_load(&rn_scheduler.wanted_machines) == 0 || rn_load(&rn_scheduler.preempted_machines) == 0) {
        last_satisfied = now;
    } else if (now - last_satisfied > THREAD_CREATION_GRACE) {
        last_satisfied = now;
        rn_truce_begin(now);
    }
}

struct rn_look rn_watch_all(struct rn_machine *monitor, int64_t now) {
    static unsigned looks;
    struct rn_look look = {.next = RN_NEVER};
    int count = rn_processor_count();
    bool neglected = rn_load(&rn_scheduler.idle) == 0 && rn_poller_is_neglected(now - RN_WATCH_PERIOD);
    int poller = neglected ? (int)(looks++ % (unsigned)count) : -1;
    for (int id = 0; id < count; id++)
        watch_processor(monitor, rn_processors.all[id], now, id == poller, &look);

    watch_thread_creation(now);
    if (!rn_seam) look.next = rn_earlier(look.next, rn_relief_review(look.effort, now));
    rn_wake_for_missed_work(monitor, now);
    return look;
}
