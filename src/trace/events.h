/*
 * The transitions of goroutines and Ps, written so that Go's reader accepts them.
 *
 * That reader replays the scheduler. It orders a goroutine's starts and wakes by a sequence number, and
 * likewise a P's starts and calls. The numbers restart in each generation, after a status event. Whatever is
 * on a thread gets its status when the generation begins; the rest get theirs when they are first touched.
 */
#ifndef RN_TRACE_EVENTS_H
#define RN_TRACE_EVENTS_H

#include "trace/stream.h"
#include "trace/words.h"

/* Counts generations, over all traces. Changed only during a pause. */
extern RN_HIDDEN uint32_t rn_trace_epoch;

RN_INLINE int rn_trace_proc_of(const struct rn_processor *processor) { return processor->id + 1; }

RN_INLINE union rn_trace_record rn_trace_record_of(const struct rn_goroutine *goroutine) {
    return (union rn_trace_record){.bits = goroutine->observer_word};
}

/* Gives the goroutine's status if this generation lacks it, and counts a step. Returns the updated record. */
RN_INLINE union rn_trace_record rn_trace_step(struct rn_trace_stream *stream, uint64_t id, uint64_t bits,
                                              enum rn_trace_status status) {
    union rn_trace_record record = {.bits = bits};
    if (rn_unlikely(record.epoch != rn_trace_epoch)) {
        rn_trace_event(stream, RN_EVENT_STATUS, id, stream->thread, status);
        record.epoch = rn_trace_epoch;
        record.sequence = 0;
    }
    record.sequence++;
    return record;
}

/* Writes a goroutine's creation, and returns the bits of its record. The stream must hold a P. */
RN_INLINE uint64_t rn_trace_create(struct rn_trace_stream *stream, uint64_t id, uint32_t entry,
                                   uint32_t stack) {
    rn_trace_event(stream, RN_EVENT_CREATE, id, entry, stack);
    return (union rn_trace_record){.epoch = rn_trace_epoch}.bits;
}

void rn_trace_start(struct rn_trace_stream *stream, struct rn_goroutine *goroutine);
void rn_trace_begin_call(struct rn_trace_stream *stream, uint32_t stack);
/* The thread's goroutine, which has no P, stops running altogether. */
void rn_trace_end_detachment(struct rn_trace_stream *stream);

void rn_trace_start_proc(struct rn_trace_stream *stream, int proc);
void rn_trace_stop_proc(struct rn_trace_stream *stream);
/* Gives the status of each of the scheduler's Ps that lacks it, which must then be idle. */
void rn_trace_declare_idle_procs(struct rn_trace_stream *stream, int count);

/* A stream with no P holds the spare one between these. */
void rn_trace_borrow_spare_proc(struct rn_trace_stream *stream);
void rn_trace_return_spare_proc(struct rn_trace_stream *stream);

/* Writes events that mean nothing, so that viewers draw the trace up to the present. */
void rn_trace_mark_time(struct rn_trace_stream *stream);

/* An annotation goes between these, which put a stand-in on a thread that has no goroutine. */
void rn_trace_begin_annotation(struct rn_trace_stream *stream);
void rn_trace_end_annotation(struct rn_trace_stream *stream);

/* During the pause between two generations: the first for every stream, then once, then for every stream. */
void rn_trace_close_generation(struct rn_trace_stream *stream);
void rn_trace_next_epoch(void);
void rn_trace_open_generation(struct rn_trace_stream *stream);

#endif
