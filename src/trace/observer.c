/* Reading the clock is the dearest part of most hooks. One that always follows another closely keeps its
 * time. */
#include "trace/observer.h"

#include "sched/seam.h"

/* The scheduler may run timers or the poller on any goroutine's stack, which is then not the cause. */
RN_INLINE void note_errand(struct rn_machine *machine, struct rn_trace_stream *stream) {
    if (!machine->errand) return;
    rn_trace_note(stream, machine->errand == RN_ERRAND_TIMERS ? RN_NOTE_BY_TIMER : RN_NOTE_BY_POLLER, 0, 0,
                  0);
}

static void on_created(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    uint32_t entry = rn_trace_entry_stack(&stream->stacks, goroutine);
    uint32_t stack = rn_trace_stack_here(machine, stream);
    bool borrows = stream->proc == RN_TRACE_NO_PROC;
    if (borrows) rn_trace_borrow_spare_proc(stream);
    note_errand(machine, stream);
    goroutine->observer_word = rn_trace_create(stream, goroutine->id, entry, stack);
    if (borrows) rn_trace_return_spare_proc(stream);
}

static void on_resumed(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    rn_trace_start(rn_trace_stream_of(machine), goroutine);
}

static void on_parked(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    rn_trace_event(stream, RN_EVENT_BLOCK, RN_WORD_WAIT + goroutine->reason,
                   rn_trace_stack_here(machine, stream));
    stream->status = RN_TRACE_ABSENT;
}

static void on_readied(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    uint32_t stack = rn_trace_stack_here(machine, stream);
    union rn_trace_record record =
        rn_trace_step(stream, goroutine->id, goroutine->observer_word, RN_TRACE_WAITING);
    note_errand(machine, stream);
    rn_trace_event(stream, RN_EVENT_UNBLOCK, goroutine->id, record.sequence, stack);
    goroutine->observer_word = record.bits;
}

static void on_returned(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    (void)goroutine;
    rn_trace_end_detachment(rn_trace_stream_now(machine));
}

static void on_yielded(struct rn_machine *machine, struct rn_goroutine *goroutine, bool preempted) {
    (void)goroutine;
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    uint32_t stack =
        machine->interrupted ? rn_trace_interrupted_stack(machine) : rn_trace_stack_here(machine, stream);
    rn_trace_event(stream, RN_EVENT_STOP, preempted ? RN_WORD_PREEMPTED : RN_WORD_YIELDED, stack);
    stream->status = RN_TRACE_ABSENT;
}

static void on_ended(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    (void)goroutine;
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    rn_trace_event(stream, RN_EVENT_DESTROY);
    stream->status = RN_TRACE_ABSENT;
}

static void on_queued(struct rn_machine *machine, struct rn_goroutine *goroutine, enum rn_place place) {
    struct rn_trace_stream *stream = rn_trace_stream_of(machine);
    if (place == RN_PLACE_RUNNEXT) stream->last_queued = goroutine->id;
    rn_trace_note(stream,
                  place == RN_PLACE_RUNNEXT ? RN_NOTE_INTO_RUNNEXT
                  : place == RN_PLACE_LOCAL ? RN_NOTE_INTO_LOCAL
                                            : RN_NOTE_INTO_GLOBAL,
                  goroutine->id, stream->proc, 0);
}

static void set_source(struct rn_goroutine *goroutine, enum rn_trace_source source) {
    union rn_trace_record record = rn_trace_record_of(goroutine);
    record.source = source;
    goroutine->observer_word = record.bits;
}

static void on_dequeued(struct rn_machine *machine, struct rn_goroutine *goroutine, enum rn_place place) {
    if (rn_unlikely(rn_seam) && rn_seam->shuffles()) {
        set_source(goroutine, RN_TRACE_FROM_SIMULATOR);
    } else if (place == RN_PLACE_GLOBAL) {
        rn_trace_stream_now(machine);
        set_source(goroutine, RN_TRACE_FROM_GLOBAL);
    } else if (rn_trace_record_of(goroutine).source != RN_TRACE_FROM_STEALING) {
        set_source(goroutine, place == RN_PLACE_RUNNEXT ? RN_TRACE_FROM_RUNNEXT : RN_TRACE_FROM_LOCAL);
    }
}

static void on_moved(struct rn_machine *machine, struct rn_goroutine *goroutine, enum rn_move move,
                     struct rn_processor *processor) {
    struct rn_trace_stream *stream = rn_trace_stream_of(machine);
    int proc = rn_trace_proc_of(processor);
    switch (move) {
    case RN_MOVE_DISPLACED: /* by the last one into runnext, unless it is that one */
        rn_trace_note(stream, RN_NOTE_PUSHED_OUT, goroutine->id, proc,
                      stream->last_queued == goroutine->id ? 0 : stream->last_queued);
        return;
    case RN_MOVE_SPILLED:
        set_source(goroutine, RN_TRACE_FROM_NOWHERE);
        /* A P that has no thread gives up its queue whether or not that is full. */
        if (proc != stream->proc) rn_trace_stream_now(machine);
        rn_trace_note(stream, proc == stream->proc ? RN_NOTE_SPILLED : RN_NOTE_INTO_GLOBAL, goroutine->id,
                      proc, 0);
        return;
    case RN_MOVE_FETCHED:
        rn_trace_note(rn_trace_stream_now(machine), RN_NOTE_FETCHED, goroutine->id, proc, 0);
        return;
    case RN_MOVE_STOLEN:
    case RN_MOVE_STOLEN_NEXT:
        set_source(goroutine, RN_TRACE_FROM_STEALING);
        rn_trace_note(rn_trace_stream_now(machine),
                      move == RN_MOVE_STOLEN ? RN_NOTE_STOLEN : RN_NOTE_STOLEN_RUNNEXT, goroutine->id,
                      stream->proc, (uint64_t)proc);
        return;
    }
}

static void on_given(struct rn_machine *machine, struct rn_machine *owner, struct rn_processor *processor) {
    (void)machine;
    struct rn_trace_stream *stream = rn_trace_stream_now(owner);
    stream->last_queued = 0;
    bool is_detached = stream->status != RN_TRACE_ABSENT;
    rn_trace_end_detachment(stream);
    rn_trace_start_proc(stream, rn_trace_proc_of(processor));
    if (is_detached) rn_trace_start(stream, stream->goroutine);
}

static void on_released(struct rn_machine *machine, struct rn_processor *processor) {
    (void)processor;
    rn_trace_stop_proc(rn_trace_stream_now(machine));
}

/* Go's format has no goroutine that runs without a P, except in a call. A hog is shown as stopped. */
static void on_taken(struct rn_machine *machine, struct rn_machine *victim, struct rn_processor *processor,
                     enum rn_take_cause cause) {
    (void)machine, (void)processor;
    struct rn_trace_stream *stream = rn_trace_stream_of(victim);
    if (stream->status == RN_TRACE_RUNNING && cause == RN_TAKE_BLOCKED) {
        rn_trace_advance(stream, victim->watch.ran_until - rn_trace_clock.origin);
        rn_trace_begin_call(stream, rn_trace_blocked_stack(victim));
    }
    rn_trace_advance(stream, rn_trace_time());
    if (stream->status == RN_TRACE_RUNNING) {
        rn_trace_event(stream, RN_EVENT_STOP, cause == RN_TAKE_BORROWED ? RN_WORD_LENT : RN_WORD_PREEMPTED,
                       0);
        stream->status = RN_TRACE_RUNNABLE;
    }
    rn_trace_stop_proc(stream);
}

static void on_blocking(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    (void)goroutine;
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    rn_trace_begin_call(stream, rn_trace_stack_here(machine, stream));
}

static void on_resized(struct rn_machine *machine, int processor_count) {
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    rn_trace_declare_idle_procs(stream, processor_count);
    if (stream->status == RN_TRACE_IN_CALL) return; /* it lost its P while it waited for the pause */
    uint32_t stack = rn_trace_stack_here(machine, stream);
    rn_trace_begin_annotation(stream);
    rn_trace_event(stream, RN_EVENT_PROCS_CHANGE, (uint64_t)processor_count, stack);
    rn_trace_end_annotation(stream);
}

const struct rn_observer rn_trace_observer = {
    .created = on_created,
    .resumed = on_resumed,
    .parked = on_parked,
    .readied = on_readied,
    .yielded = on_yielded,
    .ended = on_ended,
    .queued = on_queued,
    .dequeued = on_dequeued,
    .moved = on_moved,
    .given = on_given,
    .released = on_released,
    .taken = on_taken,
    .blocking = on_blocking,
    .returned = on_returned,
    .resized = on_resized,
};
