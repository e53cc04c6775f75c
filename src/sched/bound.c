#include "sched/bound.h"

#include "sched/await.h"
#include "sched/preempt.h"
#include "sched/queues.h"
#include "sched/slice.h"
#include "sched/transfer.h"

struct rn_processor *rn_give_up_processor(struct rn_machine *machine) {
    rn_mark(machine, RN_MARK_PROCESSOR);
    rn_spin_lock(&rn_scheduler.lock);
    struct rn_processor *processor = rn_processor_release(machine);
    rn_processor_make_idle(machine, processor);
    rn_unlock(&rn_scheduler.lock);
    return processor;
}

void rn_bind_to_thread(struct rn_machine *machine) {
    assert(!rn_held(machine));
    struct rn_goroutine *self = rn_current(machine);
    rn_store(&machine->awaiting, true);
    self->bound_to = machine;
    self->care |= RN_CARE_BOUND;
    /* Pairs with rn_saved_context. */
    atomic_store_explicit(&self->context, RN_NO_REGISTERS, memory_order_release);
}

static bool is_bound(struct rn_goroutine *goroutine) {
    return rn_saved_context(goroutine) && goroutine->care & RN_CARE_BOUND;
}

/* With the scheduler lock, which it releases, once the goroutine's machine has been given a P. */
static void send_on(struct rn_goroutine *goroutine) {
    struct rn_machine *owner = goroutine->bound_to;
    assert(rn_load(&owner->awaiting));
    rn_store(&goroutine->context, NULL);
    RN_OBSERVE(resumed, owner, goroutine);
    rn_increase(&owner->slice, 1);
    rn_store(&owner->awaiting, false);
    if (owner->searching) rn_leave_searchers(owner); /* it is lingering */
    rn_increase(&rn_scheduler.preempted_machines, -rn_load(&owner->preempted));
    rn_store(&owner->preempted, false);
    rn_unlock(&rn_scheduler.lock);
    rn_note_wake(&owner->note);
}

void rn_resume_bound(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_machine *owner = goroutine->bound_to;
    rn_spin_lock(&rn_scheduler.lock);
    bool lingering = owner->searching;
    if (!lingering || !rn_processor_give_idle(machine, owner)) {
        rn_processor_give(machine, owner, rn_processor_release(machine));
    }
    send_on(goroutine);
}

bool rn_resume_bound_on_idle_processor(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    if (!is_bound(goroutine)) return false;
    rn_spin_lock(&rn_scheduler.lock);
    if (!rn_scheduler.idle_processors) {
        rn_unlock(&rn_scheduler.lock);
        return false;
    }
    RN_OBSERVE(dequeued, machine, goroutine, RN_PLACE_RUNNEXT);
    rn_processor_give_idle(machine, goroutine->bound_to);
    send_on(goroutine);
    return true;
}

/* Dequeues the goroutine that should run next, if it is bound. */
static struct rn_goroutine *take_bound_successor(struct rn_machine *machine) {
    struct rn_runqueue *queue = &rn_held(machine)->queue;
    struct rn_goroutine *likely = rn_load(&queue->runnext);
    if (!likely) likely = rn_runqueue_at(queue, 0);
    if (!likely || !is_bound(likely) || rn_seam) return NULL;
    rn_slice_carry_over(machine);
    struct rn_goroutine *next = rn_dequeue(machine);
    if (!next || is_bound(next)) return next;
    RN_OBSERVE(queued, machine, next, RN_PLACE_RUNNEXT);
    rn_replace_next(machine, next);
    return NULL;
}

/* A third thread would only pass the P on, and would compete with the other two for a core. */
static bool hand_to_successor(struct rn_machine *machine) {
    struct rn_goroutine *successor = take_bound_successor(machine);
    if (!successor) return false;
    rn_mark(machine, RN_MARK_PROCESSOR);
    rn_spin_lock(&rn_scheduler.lock);
    rn_processor_give(machine, successor->bound_to, rn_processor_release(machine));
    rn_bind_to_thread(machine);
    send_on(successor);
    return true;
}

static void hand_off_and_bind(struct rn_machine *machine, bool may_linger) {
    if (hand_to_successor(machine)) return;
    struct rn_processor *processor = rn_give_up_processor(machine);
    bool lingers = may_linger && rn_linger_begin(machine);
    rn_bind_to_thread(machine);
    if (lingers) {
        rn_linger(machine);
    } else {
        rn_wake_for_processor(machine, processor);
    }
}

void rn_hand_off_and_bind(struct rn_machine *machine) { hand_off_and_bind(machine, false); }

struct rn_machine *rn_reschedule_bound(struct rn_machine *machine) {
    hand_off_and_bind(machine, true);
    return rn_regain_processor(machine);
}

enum standing { HAS_PROCESSOR, AWAITING, MUST_QUEUE };

static enum standing look_for_processor(struct rn_machine *machine, bool in_handler) {
    rn_spin_lock(&rn_scheduler.lock);
    machine->lent = NULL;
    machine->announced = false;
    enum standing standing = HAS_PROCESSOR;
    if (rn_load(&machine->awaiting)) {
        standing = AWAITING;
        if (in_handler && !rn_load(&machine->preempted)) {
            rn_store(&machine->preempted, true);
            rn_increase(&rn_scheduler.preempted_machines, 1);
        }
    } else if (!rn_held(machine)) {
        rn_increase(&machine->slice, 1);
        if (!rn_processor_give_idle(machine, machine)) standing = MUST_QUEUE;
    }
    if (standing == HAS_PROCESSOR) rn_unmark(machine, RN_MARK_PROCESSOR);
    rn_unlock(&rn_scheduler.lock);
    return standing;
}

/* Returns NULL if it was released before its turn. */
static struct rn_machine *regain(struct rn_machine *machine, bool in_handler) {
    struct rn_goroutine *self = rn_current(machine);
    for (enum standing standing; (standing = look_for_processor(machine, in_handler)) != HAS_PROCESSOR;) {
        if (standing == AWAITING) {
            if (!in_handler) rn_await_note(machine);
            if (in_handler && !rn_stay_stopped(machine)) return NULL;
            continue;
        }
        RN_OBSERVE(returned, machine, self);
        bool stays = in_handler || machine->binding_count > 0;
        if (stays) {
            rn_bind_to_thread(machine);
        } else {
            self->care &= (uint8_t)~RN_CARE_BOUND;
        }
        rn_enqueue_global(machine, self);
        if (!stays) return rn_suspend(machine, NULL);
    }
    self->care &= (uint8_t)~RN_CARE_BOUND;
    rn_start_sharing(machine);
    return machine;
}

struct rn_machine *rn_regain_processor(struct rn_machine *machine) {
    return regain(machine, false);
}

bool rn_regain_processor_in_place(struct rn_machine *machine) { return regain(machine, true) != NULL; }

void go_blocking_begin(void) {
    struct rn_machine *machine = rn_enter();
    if (!machine->plain && !rn_seam) {
        RN_OBSERVE(blocking, machine, rn_current(machine));
        machine->announced = true;
        rn_increase(&machine->counters.hand_offs, 1);
        rn_wake_for_processor(machine, rn_give_up_processor(machine));
    }
    rn_leave(machine);
}

void go_blocking_end(void) { rn_leave(rn_enter()); }

/* Neither enters the library, which could move the goroutine first. */
void go_lock_thread(void) {
    struct rn_machine *machine = rn_machine_here();
    if (rn_load(&machine->kind) == RN_MACHINE_WORKER) machine->binding_count++;
}

void go_unlock_thread(void) {
    struct rn_machine *machine = rn_machine_here();
    if (machine->binding_count > 0) machine->binding_count--;
}
