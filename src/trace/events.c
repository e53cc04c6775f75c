#include "trace/events.h"

uint32_t rn_trace_epoch;

/* Touched by the P's owner, and under the scheduler lock while it has none. */
static struct proc { uint32_t epoch, sequence; } procs[1 + RN_MAX_PROCESSORS];

static RN_FORGETTABLE struct rn_lock spare_proc_lock;

void rn_trace_start(struct rn_trace_stream *stream, struct rn_goroutine *goroutine) {
    uint64_t id = goroutine->id;
    union rn_trace_record record = rn_trace_step(stream, id, goroutine->observer_word, RN_TRACE_RUNNABLE);
    /* A start from the P's own queues follows from the notes before it. */
    if (record.source > RN_TRACE_FROM_LOCAL)
        rn_trace_note(stream, RN_NOTE_TAKEN, id, stream->proc, record.source);
    rn_trace_event(stream, RN_EVENT_START, id, record.sequence);
    if (record.source != record.label) rn_trace_event(stream, RN_EVENT_LABEL, RN_WORD_SOURCE + record.source);
    record.label = record.source;
    record.source = RN_TRACE_FROM_NOWHERE;
    goroutine->observer_word = record.bits;
    stream->goroutine = goroutine;
    stream->status = RN_TRACE_RUNNING;
    stream->start_sequence = record.sequence;
}

void rn_trace_begin_call(struct rn_trace_stream *stream, uint32_t stack) {
    rn_trace_event(stream, RN_EVENT_CALL_BEGIN, ++procs[stream->proc].sequence, stack);
    stream->status = RN_TRACE_IN_CALL;
}

void rn_trace_end_detachment(struct rn_trace_stream *stream) {
    if (stream->status == RN_TRACE_IN_CALL) rn_trace_event(stream, RN_EVENT_CALL_END);
    stream->status = RN_TRACE_ABSENT;
}

static void declare_proc(struct rn_trace_stream *stream, int proc, enum rn_trace_proc_status status) {
    if (procs[proc].epoch == rn_trace_epoch) return;
    procs[proc] = (struct proc){.epoch = rn_trace_epoch};
    rn_trace_event(stream, RN_EVENT_PROC_STATUS, (uint64_t)proc, status);
}

void rn_trace_declare_idle_procs(struct rn_trace_stream *stream, int count) {
    for (int proc = 1; proc <= count; proc++) declare_proc(stream, proc, RN_TRACE_PROC_IDLE);
}

void rn_trace_start_proc(struct rn_trace_stream *stream, int proc) {
    declare_proc(stream, proc, RN_TRACE_PROC_IDLE);
    rn_trace_event(stream, RN_EVENT_PROC_START, (uint64_t)proc, ++procs[proc].sequence);
    stream->proc = proc;
}

void rn_trace_stop_proc(struct rn_trace_stream *stream) {
    rn_trace_event(stream, RN_EVENT_PROC_STOP);
    stream->proc = RN_TRACE_NO_PROC;
}

void rn_trace_borrow_spare_proc(struct rn_trace_stream *stream) {
    rn_spin_lock(&spare_proc_lock);
    rn_trace_start_proc(stream, RN_TRACE_SPARE_PROC);
}

void rn_trace_return_spare_proc(struct rn_trace_stream *stream) {
    rn_trace_stop_proc(stream);
    rn_unlock(&spare_proc_lock);
}

/* During a pause, when only a thread that has died can hold the lock. */
void rn_trace_mark_time(struct rn_trace_stream *stream) {
    if (rn_load(&spare_proc_lock.held)) return;
    rn_trace_borrow_spare_proc(stream);
    rn_trace_return_spare_proc(stream);
}

void rn_trace_begin_annotation(struct rn_trace_stream *stream) {
    if (stream->status == RN_TRACE_RUNNING) return;
    if (stream->proc == RN_TRACE_NO_PROC) rn_trace_borrow_spare_proc(stream);
    uint64_t id = RN_TRACE_STAND_IN_BASE + stream->thread;
    union rn_trace_record record;
    if (stream->stand_in) {
        record = rn_trace_step(stream, id, stream->stand_in, RN_TRACE_WAITING);
        rn_trace_event(stream, RN_EVENT_UNBLOCK, id, record.sequence, 0);
    } else {
        record.bits =
            rn_trace_create(stream, id, rn_trace_named_stack(rn_trace_words[RN_WORD_PLAIN_THREAD]), 0);
    }
    record.sequence++;
    rn_trace_event(stream, RN_EVENT_START, id, record.sequence);
    stream->stand_in = record.bits;
}

void rn_trace_end_annotation(struct rn_trace_stream *stream) {
    if (stream->status == RN_TRACE_RUNNING) return;
    rn_trace_event(stream, RN_EVENT_BLOCK, RN_WORD_PLAIN_THREAD, 0);
    if (stream->proc == RN_TRACE_SPARE_PROC) rn_trace_return_spare_proc(stream);
}

void rn_trace_close_generation(struct rn_trace_stream *stream) {
    /* In a dying process a thread can be stuck between being woken and parking. The wake needs its block. */
    struct rn_goroutine *goroutine = stream->goroutine;
    if (stream->status == RN_TRACE_RUNNING &&
        rn_trace_record_of(goroutine).sequence != stream->start_sequence)
        rn_trace_event(stream, RN_EVENT_BLOCK, RN_WORD_WAIT + goroutine->reason, 0);
    rn_trace_flush(stream);
    rn_trace_stack_cache_clear(&stream->stacks);
}

void rn_trace_next_epoch(void) {
    union rn_trace_record next = {.epoch = rn_trace_epoch};
    rn_trace_epoch = ++next.epoch ? next.epoch : 1;
}

void rn_trace_open_generation(struct rn_trace_stream *stream) {
    bool has_goroutine = stream->status == RN_TRACE_RUNNING || stream->status == RN_TRACE_IN_CALL;
    if (stream->proc != RN_TRACE_NO_PROC) declare_proc(stream, stream->proc, RN_TRACE_PROC_RUNNING);
    if (!has_goroutine) return;
    struct rn_goroutine *goroutine = stream->goroutine;
    union rn_trace_record record =
        rn_trace_step(stream, goroutine->id, goroutine->observer_word, stream->status);
    stream->start_sequence = record.sequence = 0;
    goroutine->observer_word = record.bits;
}
