/* Threads are merged by time. Clocks alone do not give the true order (a wake can be recorded before the
 * block that it ends), so a thread whose next step is not yet possible waits for the goroutine or P to
 * change. */
#include "replay.h"

#include "transitions.h"

#include <stdlib.h>

#define MAX_TIME (UINT64_C(1) << 62)
enum { STEPS_PER_PROGRESS = 1 << 18 };

static int argument_count(uint8_t code) {
    switch (code) {
    case RN_EVENT_PROC_STOP:
    case RN_EVENT_DESTROY:
    case RN_EVENT_CALL_END: return 0;
    case RN_EVENT_LABEL: return 1;
    case RN_EVENT_CREATE:
    case RN_EVENT_UNBLOCK:
    case RN_EVENT_STATUS:
    case RN_EVENT_REGION_BEGIN:
    case RN_EVENT_REGION_END: return 3;
    case RN_EVENT_TASK_BEGIN:
    case RN_EVENT_LOG: return 4;
    default: return 2;
    }
}

static void peek_at_note(struct thread *thread) {
    struct bytes *notes = &thread->batch->notes;
    bool more = notes->next != notes->end;
    thread->note_kind = more ? take_number(notes) : 0;
    thread->note_ahead = more ? take_number(notes) : 0;
}

static bool open_batch(struct thread *thread, struct batch *batch) {
    thread->batch = batch;
    if (!batch) return false;
    thread->clock = (int64_t)(batch->time < MAX_TIME ? batch->time : MAX_TIME);
    peek_at_note(thread);
    return true;
}

/* Reads the thread's next step; false if it has none left in this generation. */
static bool decode_step(struct replay *replay, struct thread *thread) {
    while (!thread->note_kind && thread->batch->events.next == thread->batch->events.end)
        if (!open_batch(thread, thread->batch->next)) return false;

    struct batch *batch = thread->batch;
    struct step *step = &thread->step;
    const uint8_t *start = batch->events.next;
    step->is_note = thread->note_kind && (thread->note_ahead == 0 || start == batch->events.end);
    struct bytes *bytes = step->is_note ? &batch->notes : &batch->events;
    step->code = step->is_note ? thread->note_kind : *bytes->next++;
    uint64_t delay = take_number(bytes);
    int count = step->is_note ? 3 : argument_count((uint8_t)step->code);
    for (int i = 0; i < count; i++) step->arguments[i] = take_number(bytes);
    if (bytes->overrun) return reader_corrupt(&replay->reader, "an event is cut short");
    if (delay >= MAX_TIME - (uint64_t)thread->clock)
        return reader_corrupt(&replay->reader, "a time is too large");

    step->time = thread->clock + (int64_t)delay;
    if (step->is_note) {
        peek_at_note(thread);
    } else {
        thread->clock = step->time;
        thread->note_ahead -= (uint64_t)(bytes->next - start);
    }
    return true;
}

static void push_due(struct replay *replay, struct thread *thread) {
    LIST_APPEND(replay->due, thread);
    struct thread **heap = replay->due.items;
    size_t i = replay->due.count - 1;
    for (; i > 0 && heap[(i - 1) / 2]->step.time > thread->step.time; i = (i - 1) / 2)
        heap[i] = heap[(i - 1) / 2];
    heap[i] = thread;
}

static struct thread *pop_due(struct replay *replay) {
    struct thread **heap = replay->due.items;
    struct thread *first = heap[0];
    struct thread *last = heap[--replay->due.count];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < replay->due.count; i = child) {
        child += child + 1 < replay->due.count && heap[child + 1]->step.time < heap[child]->step.time;
        if (heap[child]->step.time >= last->step.time) break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return first;
}

void release_waiters(struct replay *replay, struct thread **waiters) {
    for (; *waiters; *waiters = (*waiters)->waiter) push_due(replay, *waiters);
}

/* Links each thread's batches and reads its first step. Returns how many threads have one. */
static size_t open_threads(struct replay *replay) {
    struct reader *reader = &replay->reader;
    for (size_t i = reader->batches.count; i-- > 0;) {
        struct batch *batch = &reader->batches.items[i];
        struct thread *thread = MAP_OBTAIN(struct thread, &replay->threads, batch->thread);
        thread->id = batch->thread;
        batch->next = thread->batch;
        thread->batch = batch;
    }
    for (size_t i = 0; i < reader->batches.count; i++) {
        struct batch *batch = &reader->batches.items[i];
        struct thread *thread = map_find(&replay->threads, batch->thread);
        bool is_first = thread->batch == batch && !thread->in_generation;
        if (!is_first) continue;
        thread->in_generation = open_batch(thread, batch) && decode_step(replay, thread);
        if (thread->in_generation) push_due(replay, thread);
    }
    return replay->due.count;
}

static void replay_generation(struct replay *replay) {
    size_t unfinished = open_threads(replay);
    while (replay->due.count > 0) {
        struct thread *thread = pop_due(replay);
        for (;;) {
            replay->cut_short = thread->step.time > replay->until;
            if (replay->cut_short || replay->reader.error[0]) return;
            if (!take_step(replay, thread)) break;
            if (++replay->event_count % STEPS_PER_PROGRESS == 0 && replay->progress)
                replay->progress(replay->reader.offset);
            thread->in_generation = decode_step(replay, thread);
            unfinished -= !thread->in_generation;
            if (!thread->in_generation) break;
            if (replay->due.count > 0 && replay->due.items[0]->step.time < thread->step.time) {
                push_due(replay, thread);
                break;
            }
        }
    }
    if (unfinished > 0) reader_corrupt(&replay->reader, "its events fit no order");
}

void replay_stop_soon(struct replay *replay) {
    if (replay->closing) return;
    replay->until = replay->now;
    replay->hit_limit = true;
}

enum outcome replay_run(struct replay *replay, struct observer *observer) {
    replay->observer = observer;
    enum outcome outcome = OUTCOME_COMPLETE;
    while (!replay->cut_short && (outcome = reader_next_generation(&replay->reader)) == OUTCOME_MORE) {
        replay_generation(replay);
        if (replay->reader.error[0]) break;
    }
    if (replay->progress && replay->event_count >= STEPS_PER_PROGRESS) replay->progress(0);
    if (replay->reader.error[0]) return OUTCOME_FAILED;
    if (replay->cut_short) advance_to(replay, replay->until);
    replay->hit_limit &= replay->cut_short;
    close_spans(replay);
    return replay->cut_short ? OUTCOME_COMPLETE : outcome;
}

void replay_close(struct replay *replay) {
    reader_close(&replay->reader);
    map_clear(&replay->goroutines);
    map_clear(&replay->procs);
    map_clear(&replay->threads);
    free(replay->due.items);
}
