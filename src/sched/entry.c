/* What a thread must do before a call into the library when it finds itself marked. */
#include "sched/bound.h"
#include "sched/fatal.h"
#include "sched/machine.h"
#include "sched/seam.h"
#include "sched/slice.h"

static struct rn_machine *answer_requests(struct rn_machine *machine) {
    uint32_t marks = rn_marks(machine);
    if (marks & RN_MARK_OFFER_SOLO) {
        /* The chaos build lets an offer stand, so that solo mode begins and ends far more often. */
        if (RN_TUNED(true, rn_random(machine, 256) == 0)) rn_unmark(machine, RN_MARK_OFFER_SOLO);
        rn_try_solo(machine);
    }
    if (!(marks & (RN_MARK_YIELD | RN_MARK_CHECK))) return machine;
    bool expired = rn_slice_is_over(machine);
    rn_unmark(machine, marks & (RN_MARK_YIELD | RN_MARK_CHECK));
    bool must_yield =
        expired ? rn_slice_end(machine) : (marks & RN_MARK_CHECK) && rn_check_for_wake_ups(machine);
    return must_yield ? rn_yield(machine, true) : machine;
}

RN_NOINLINE struct rn_machine *rn_answer_marks(struct rn_machine *machine) {
    if (rn_marks(machine) & RN_MARK_FORKED) {
        rn_fatal("the runtime was used in a forked child; call exec there, or fork before the first use");
    }
    if (machine == &rn_unattached) machine = rn_attach_plain_thread();
    rn_step_inside(machine);
    if (machine->plain) {
        rn_start_sharing(machine);
    } else {
        if (rn_marks(machine) & RN_MARK_PROCESSOR) machine = rn_regain_processor(machine);
        machine = answer_requests(machine);
    }
    return machine;
}

static RN_NOINLINE struct rn_machine *answer_and_step(struct rn_machine *machine) {
    machine = rn_answer_marks(machine);
    return rn_seam ? rn_seam->step(machine) : machine;
}

RN_NOINLINE struct rn_machine *rn_enter_marked(struct rn_machine *machine) {
    /* Without membarrier every entry comes here, and most need only the fence. */
    if (rn_marks(machine) == RN_MARK_FENCE) {
        atomic_thread_fence(memory_order_seq_cst); /* pairs with rn_fence_all */
        if (rn_marks(machine) == RN_MARK_FENCE) return machine;
    }
    return answer_and_step(machine);
}

RN_NOINLINE struct rn_machine *rn_prepare_exit(struct rn_machine *machine) {
    if (!machine->plain) return rn_seam->step(machine);
    rn_stop_sharing(machine);
    return machine;
}

struct rn_goroutine *rn_goroutine_here(void) {
    struct rn_goroutine *goroutine = rn_current(rn_machine_here());
    if (rn_likely(goroutine)) return goroutine;
    struct rn_machine *machine = rn_enter();
    rn_leave(machine);
    return rn_current(machine);
}
