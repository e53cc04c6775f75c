#include "sched/poller.h"

#include "sched/fatal.h"
#include "sched/handshake.h"
#include "sched/idle.h"
#include "sched/relief.h"
#include "sched/seam.h"

static RN_FORGETTABLE struct {
    struct rn_lock lock; /* for opening */
    struct rn_epoll epoll;
    _Atomic(rn_poll_handler *) handler; /* set, after `epoll`, when it is open */
    _Alignas(RN_CACHE_LINE) _Atomic int64_t last_check;
    _Atomic bool searcher_dispatches; /* a hint: of two at once, the first to finish clears it */
} poller;

bool rn_poller_is_open(void) { return atomic_load(&poller.handler) != NULL; }

int rn_poller_open(struct rn_machine *machine, rn_poll_handler *handler) {
    if (rn_poller_is_open()) return 0;
    rn_spin_lock(&poller.lock);
    int error = rn_poller_is_open() ? 0 : rn_epoll_open(&poller.epoll);
    if (error == 0) atomic_store(&poller.handler, handler);
    rn_unlock(&poller.lock);
    rn_cover(machine);
    return error;
}

int rn_poller_control(int operation, int descriptor, uint32_t events, uint64_t token) {
    int error = rn_epoll_control(&poller.epoll, operation, descriptor, events, token);
    if (error == 0) rn_seam_meet_outside();
    return error;
}

static void receive(struct rn_epoll_batch *batch, int64_t deadline) {
    int error = rn_epoll_wait(&poller.epoll, batch, deadline);
    if (error != 0)
        rn_fatal("epoll_wait failed with errno %d; did the program close the poller's descriptor?", -error);
}

void rn_poller_dispatch(struct rn_machine *machine, const struct rn_epoll_batch *batch) {
    if (batch->count == 0) return;
    rn_start_sharing(machine);
    rn_increase(&machine->inputs, (uint32_t)batch->count);
    bool searching = machine->searching && rn_held(machine);
    if (searching) rn_store(&poller.searcher_dispatches, true);
    machine->errand = RN_ERRAND_POLLER;
    atomic_load (&poller.handler)(machine, batch);
    machine->errand = RN_ERRAND_NONE;
    if (!searching) return;
    rn_store(&poller.searcher_dispatches, false);
    uint32_t woken = rn_runqueue_length(&rn_held(machine)->queue);
    machine->keeps_batch = woken > 0 && rn_relief_is_needless(woken);
    if (machine->keeps_batch && !machine->solo) rn_try_solo(machine); /* each sleep ends that */
}

bool rn_poller_occupies_searcher(void) { return rn_load(&poller.searcher_dispatches); }

/* Not inlined, so that a goroutine's stack holds the batch only while it is needed. */
static RN_NOINLINE void collect(struct rn_machine *machine) {
    struct rn_epoll_batch batch;
    receive(&batch, 0);
    rn_poller_dispatch(machine, &batch);
}

void rn_poller_check(struct rn_machine *machine, int64_t now) {
    if (!rn_poller_is_open() || rn_sentry_is_polling()) return;
    rn_store(&poller.last_check, now);
    collect(machine);
}

bool rn_poller_is_unattended(int64_t since) {
    return rn_poller_is_open() && !rn_sentry_is_polling() && rn_load(&poller.last_check) < since;
}

bool rn_poller_is_neglected(int64_t since) {
    return rn_poller_is_unattended(since) && rn_epoll_has_events(&poller.epoll);
}

int64_t rn_poller_last_check(void) { return rn_load(&poller.last_check); }

void rn_poller_wait(struct rn_machine *machine, struct rn_epoll_batch *batch, int64_t deadline) {
    rn_rest(machine);
    receive(batch, deadline);
    rn_store(&poller.last_check, rn_now());
    rn_step_inside(machine);
}

void rn_poller_interrupt(void) { rn_epoll_interrupt(&poller.epoll); }

void rn_poller_clear_interruption(void) { rn_epoll_clear_interruption(&poller.epoll); }
