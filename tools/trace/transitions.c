#include "transitions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_PROC = 1 << 16 };

struct proc {
    uint64_t id;
    enum rn_trace_proc_status status; /* 0 until the trace gives one */
    uint64_t sequence, generation;
    struct thread *waiters;
};

static bool impossible(struct replay *replay, const struct thread *thread) {
    return reader_corrupt(&replay->reader, "event %" PRIu64 " is not possible on thread %" PRIu64 " at %s",
                          thread->step.code, thread->id, format_duration((double)thread->step.time).text);
}

static bool wait_on(struct thread **waiters, struct thread *thread) {
    thread->waiter = *waiters;
    *waiters = thread;
    return false;
}

static uint64_t proc_of(const struct thread *thread) { return thread->proc ? thread->proc->id : 0; }

static struct goroutine *obtain_goroutine(struct replay *replay, uint64_t id) {
    struct goroutine *goroutine = MAP_OBTAIN(struct goroutine, &replay->goroutines, id);
    if (!goroutine->function) {
        goroutine->id = id;
        goroutine->function = goroutine->reason = goroutine->site = reader_name(&replay->reader, 0);
    }
    return goroutine;
}

static uint64_t note_proc(struct replay *replay, uint64_t id) {
    if (id > MAX_PROC) return reader_corrupt(&replay->reader, "there is no P %" PRIu64, id);
    if (id > replay->highest_proc) replay->highest_proc = id;
    return id;
}

static struct proc *obtain_proc(struct replay *replay, uint64_t id) {
    struct proc *proc = MAP_OBTAIN(struct proc, &replay->procs, id);
    proc->id = note_proc(replay, id);
    return proc;
}

static bool is_visible(const struct replay *replay) {
    return replay->now >= replay->from && replay->now > RN_TRACE_OPENING_TIME;
}

void advance_to(struct replay *replay, int64_t time) {
    if (!is_visible(replay)) memcpy(replay->at_first, replay->in_state, sizeof replay->at_first);
    if (time > replay->now) replay->now = time;
}

static bool announce(struct replay *replay, const struct thread *thread, struct event event) {
    if (!event.proc) event.proc = proc_of(thread);
    bool is_hidden = event.kind < EVENT_PROCS_CHANGE && is_stand_in(event.goroutine->id);
    if (is_visible(replay) && !is_hidden) replay->observer->event(replay, &event);
    return true;
}

/* Ends the goroutine's span and opens another. The caller then updates its P and place. */
static void enter_state(struct replay *replay, struct goroutine *goroutine, enum rn_trace_status state) {
    if (!is_stand_in(goroutine->id)) {
        int64_t start = goroutine->since > replay->from ? goroutine->since : replay->from;
        if (goroutine->state != RN_TRACE_ABSENT && is_visible(replay))
            replay->observer->span(replay, goroutine, start, state);
        replay->in_state[goroutine->state]--;
        replay->in_state[state]++;
    }
    goroutine->state = state;
    goroutine->since = replay->now;
    goroutine->place = PLACE_NONE;
    release_waiters(replay, &goroutine->waiters);
}

void close_spans(struct replay *replay) {
    replay->closing = true;
    for (size_t i = 0; i < replay->goroutines.capacity; i++) {
        struct goroutine *goroutine = replay->goroutines.slots[i].value;
        if (goroutine) enter_state(replay, goroutine, goroutine->state);
    }
}

static void make_runnable(struct replay *replay, struct thread *thread, struct goroutine *goroutine,
                          enum cause cause) {
    enter_state(replay, goroutine, RN_TRACE_RUNNABLE);
    goroutine->proc = 0;
    goroutine->journey =
        (struct journey){.cause = replay->now > RN_TRACE_OPENING_TIME ? cause : CAUSE_UNKNOWN,
                         .ready_at = replay->now,
                         .readied_by = thread->goroutine && !thread->errand ? thread->goroutine->id : 0,
                         .readied_on = proc_of(thread),
                         .errand = thread->errand};
    thread->errand = 0;
}

static void set_status(struct replay *replay, struct proc *proc, enum rn_trace_proc_status status) {
    proc->status = status;
    release_waiters(replay, &proc->waiters);
}

/* Ps */

static bool declare_proc(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    struct proc *proc = obtain_proc(replay, arguments[0]);
    uint64_t status = arguments[1];
    if (status != RN_TRACE_PROC_RUNNING && status != RN_TRACE_PROC_IDLE) return impossible(replay, thread);
    if (proc->status && proc->status != status) return impossible(replay, thread);
    if (status != RN_TRACE_PROC_IDLE) thread->proc = proc;
    advance_to(replay, thread->step.time);
    proc->sequence = 0;
    proc->generation = replay->reader.generations;
    set_status(replay, proc, (enum rn_trace_proc_status)status);
    return true;
}

/* Moves the P on to the step's sequence number, if it is in `status` and that number is next. */
static bool claim_proc(struct replay *replay, struct proc *proc, enum rn_trace_proc_status status,
                       uint64_t sequence) {
    bool is_due = proc->status == status && proc->generation == replay->reader.generations &&
                  sequence == proc->sequence + 1;
    proc->sequence += is_due;
    return is_due;
}

static bool start_proc(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    struct proc *proc = obtain_proc(replay, arguments[0]);
    if (thread->proc) return impossible(replay, thread);
    if (!claim_proc(replay, proc, RN_TRACE_PROC_IDLE, arguments[1])) return wait_on(&proc->waiters, thread);
    thread->proc = proc;
    set_status(replay, proc, RN_TRACE_PROC_RUNNING);
    return true;
}

static bool stop_proc(struct replay *replay, struct thread *thread) {
    struct proc *proc = thread->proc;
    struct goroutine *goroutine = thread->goroutine;
    if (!proc || (goroutine && goroutine->state != RN_TRACE_IN_CALL)) return impossible(replay, thread);
    advance_to(replay, thread->step.time);
    thread->proc = NULL;
    set_status(replay, proc, RN_TRACE_PROC_IDLE);
    if (goroutine) {
        enter_state(replay, goroutine, RN_TRACE_IN_CALL);
        goroutine->proc = 0;
    }
    return true;
}

/* Goroutines that are not running */

static bool declare_goroutine(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    struct goroutine *goroutine = obtain_goroutine(replay, arguments[0]);
    if (goroutine->state == RN_TRACE_ABSENT || goroutine->state != arguments[2])
        return impossible(replay, thread);
    goroutine->sequence = 0;
    goroutine->generation = replay->reader.generations;
    release_waiters(replay, &goroutine->waiters);
    return true;
}

static bool create(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    struct goroutine *goroutine = obtain_goroutine(replay, arguments[0]);
    if (goroutine->state != RN_TRACE_ABSENT || !thread->proc) return impossible(replay, thread);
    advance_to(replay, thread->step.time);
    goroutine->generation = replay->reader.generations;
    goroutine->function = reader_stack(&replay->reader, arguments[1]).entry;
    make_runnable(replay, thread, goroutine, CAUSE_CREATED);
    return announce(replay, thread, (struct event){EVENT_CREATE, .goroutine = goroutine});
}

/* The step's goroutine, if it is in `state` and the step is its next. Otherwise the thread waits for it. */
static struct goroutine *claim_goroutine(struct replay *replay, struct thread *thread,
                                         enum rn_trace_status state) {
    struct goroutine *goroutine = obtain_goroutine(replay, thread->step.arguments[0]);
    if (goroutine->state != state || goroutine->generation != replay->reader.generations ||
        thread->step.arguments[1] != goroutine->sequence + 1) {
        wait_on(&goroutine->waiters, thread);
        return NULL;
    }
    goroutine->sequence++;
    advance_to(replay, thread->step.time);
    return goroutine;
}

static bool wake(struct replay *replay, struct thread *thread) {
    struct goroutine *goroutine = claim_goroutine(replay, thread, RN_TRACE_WAITING);
    if (!goroutine) return false;
    make_runnable(replay, thread, goroutine, CAUSE_WOKEN);
    return announce(replay, thread, (struct event){EVENT_WAKE, .goroutine = goroutine});
}

static bool start(struct replay *replay, struct thread *thread) {
    if (!thread->proc || thread->goroutine) return impossible(replay, thread);
    struct goroutine *goroutine = claim_goroutine(replay, thread, RN_TRACE_RUNNABLE);
    if (!goroutine) return false;
    static const enum rn_trace_source sources[] = {[PLACE_RUNNEXT] = RN_TRACE_FROM_RUNNEXT,
                                                   [PLACE_LOCAL] = RN_TRACE_FROM_LOCAL,
                                                   [PLACE_GLOBAL] = RN_TRACE_FROM_GLOBAL};
    goroutine->journey.source = thread->source ? thread->source : sources[goroutine->place];
    enter_state(replay, goroutine, RN_TRACE_RUNNING);
    goroutine->proc = thread->proc->id;
    goroutine->thread = thread->id;
    thread->source = RN_TRACE_FROM_NOWHERE;
    thread->goroutine = goroutine;
    return announce(replay, thread, (struct event){EVENT_START, .goroutine = goroutine});
}

/* A thief's note can come before its goroutine has finished parking, and is then dropped. */
static bool apply_note(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    static const enum place destinations[] = {
        [RN_NOTE_INTO_RUNNEXT] = PLACE_RUNNEXT, [RN_NOTE_INTO_LOCAL] = PLACE_LOCAL,
        [RN_NOTE_INTO_GLOBAL] = PLACE_GLOBAL,   [RN_NOTE_PUSHED_OUT] = PLACE_LOCAL,
        [RN_NOTE_SPILLED] = PLACE_GLOBAL,       [RN_NOTE_FETCHED] = PLACE_LOCAL,
        [RN_NOTE_STOLEN] = PLACE_LOCAL,         [RN_NOTE_STOLEN_RUNNEXT] = PLACE_LOCAL};
    uint64_t kind = thread->step.code;
    uint64_t detail = arguments[2];
    if (kind == RN_NOTE_BY_TIMER || kind == RN_NOTE_BY_POLLER) thread->errand = (enum rn_trace_note)kind;
    if (kind == RN_NOTE_TAKEN && detail < RN_TRACE_SOURCES) thread->source = (enum rn_trace_source)detail;
    struct goroutine *goroutine = map_find(&replay->goroutines, arguments[0]);
    if (kind >= RN_NOTE_TAKEN || !goroutine || goroutine->state != RN_TRACE_RUNNABLE) return true;

    advance_to(replay, thread->step.time);
    enter_state(replay, goroutine, RN_TRACE_RUNNABLE);
    uint64_t proc = note_proc(replay, arguments[1]);
    goroutine->place = destinations[kind];
    goroutine->proc = goroutine->place == PLACE_GLOBAL ? 0 : proc;
    goroutine->ticket = ++replay->last_ticket;
    struct journey *journey = &goroutine->journey;
    journey->last_move = (enum rn_trace_note)kind;
    journey->spilled |= kind == RN_NOTE_SPILLED;
    if (kind == RN_NOTE_PUSHED_OUT) journey->pushed_out_by = detail;
    if (kind == RN_NOTE_STOLEN || kind == RN_NOTE_STOLEN_RUNNEXT) {
        journey->stolen_at = replay->now;
        journey->stolen_from = note_proc(replay, detail);
    }
    return announce(replay, thread, (struct event){EVENT_MOVE, proc, .goroutine = goroutine});
}

/* The thread's own goroutine */

static bool stop(struct replay *replay, struct thread *thread, enum rn_trace_status next) {
    struct goroutine *goroutine = thread->goroutine;
    if (next != RN_TRACE_ABSENT) {
        goroutine->reason = reader_name(&replay->reader, thread->step.arguments[0]);
        goroutine->site = reader_stack(&replay->reader, thread->step.arguments[1]).site;
    }
    thread->goroutine = NULL;
    if (next == RN_TRACE_RUNNABLE)
        make_runnable(replay, thread, goroutine, CAUSE_STOPPED);
    else
        enter_state(replay, goroutine, next);
    goroutine->proc = 0;
    announce(replay, thread, (struct event){EVENT_STOP, .goroutine = goroutine});
    if (next == RN_TRACE_ABSENT) map_remove(&replay->goroutines, goroutine->id);
    return true;
}

static bool begin_call(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    struct goroutine *goroutine = thread->goroutine;
    if (!claim_proc(replay, thread->proc, RN_TRACE_PROC_RUNNING, arguments[0]))
        return impossible(replay, thread);
    goroutine->reason = intern(&replay->reader.names, "blocking call");
    goroutine->site = reader_stack(&replay->reader, arguments[1]).caller;
    enter_state(replay, goroutine, RN_TRACE_IN_CALL);
    return announce(replay, thread, (struct event){EVENT_CALL_BEGIN, .goroutine = goroutine});
}

static bool end_call(struct replay *replay, struct thread *thread) {
    struct goroutine *goroutine = thread->goroutine;
    if (!goroutine || thread->proc) return impossible(replay, thread);
    advance_to(replay, thread->step.time);
    thread->goroutine = NULL;
    make_runnable(replay, thread, goroutine, CAUSE_CALL_ENDED);
    return announce(replay, thread, (struct event){EVENT_CALL_END, .goroutine = goroutine});
}

static bool annotate(struct replay *replay, struct thread *thread, enum event_kind kind, uint64_t name,
                     uint64_t message) {
    return announce(replay, thread,
                    (struct event){kind, .goroutine = thread->goroutine, .number = thread->step.arguments[0],
                                   .name = reader_text(&replay->reader, name),
                                   .message = reader_text(&replay->reader, message)});
}

static bool step_running_goroutine(struct replay *replay, struct thread *thread, const uint64_t *arguments) {
    if (!thread->proc || !thread->goroutine || thread->goroutine->state != RN_TRACE_RUNNING)
        return impossible(replay, thread);
    advance_to(replay, thread->step.time);
    switch (thread->step.code) {
    case RN_EVENT_DESTROY: return stop(replay, thread, RN_TRACE_ABSENT);
    case RN_EVENT_STOP: return stop(replay, thread, RN_TRACE_RUNNABLE);
    case RN_EVENT_BLOCK: return stop(replay, thread, RN_TRACE_WAITING);
    case RN_EVENT_CALL_BEGIN: return begin_call(replay, thread, arguments);
    case RN_EVENT_LABEL: return true; /* repeats a note, for Go's viewer */
    case RN_EVENT_PROCS_CHANGE: return annotate(replay, thread, EVENT_PROCS_CHANGE, 0, 0);
    case RN_EVENT_TASK_BEGIN: return annotate(replay, thread, EVENT_TASK_BEGIN, arguments[2], 0);
    case RN_EVENT_TASK_END: return annotate(replay, thread, EVENT_TASK_END, 0, 0);
    case RN_EVENT_REGION_BEGIN: return annotate(replay, thread, EVENT_REGION_BEGIN, arguments[1], 0);
    case RN_EVENT_REGION_END: return annotate(replay, thread, EVENT_REGION_END, arguments[1], 0);
    case RN_EVENT_LOG: return annotate(replay, thread, EVENT_LOG, arguments[1], arguments[2]);
    default: return impossible(replay, thread);
    }
}

bool take_step(struct replay *replay, struct thread *thread) {
    const uint64_t *arguments = thread->step.arguments;
    if (thread->step.is_note) return apply_note(replay, thread, arguments);
    switch (thread->step.code) {
    case RN_EVENT_PROC_STATUS: return declare_proc(replay, thread, arguments);
    case RN_EVENT_PROC_START: return start_proc(replay, thread, arguments);
    case RN_EVENT_PROC_STOP: return stop_proc(replay, thread);
    case RN_EVENT_STATUS: return declare_goroutine(replay, thread, arguments);
    case RN_EVENT_CREATE: return create(replay, thread, arguments);
    case RN_EVENT_UNBLOCK: return wake(replay, thread);
    case RN_EVENT_START: return start(replay, thread);
    case RN_EVENT_CALL_END: return end_call(replay, thread);
    default: return step_running_goroutine(replay, thread, arguments);
    }
}
