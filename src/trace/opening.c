/*
 * A trace opens by acting out the state that it finds: each goroutine is created, and then blocks, or starts
 * on its thread, or is queued. Status events would be shorter, but carry no name, wait reason or stack.
 */
#include "sched/global.h"
#include "sched/machine.h"
#include "sched/pool.h"
#include "trace/observer.h"

static void introduce(struct rn_goroutine *goroutine, void *writer_stream) {
    struct rn_trace_stream *stream = writer_stream;
    goroutine->observer_word =
        rn_trace_create(stream, goroutine->id, rn_trace_entry_stack(&stream->stacks, goroutine), 0);
    if (rn_load(&goroutine->state) != RN_GOROUTINE_WAITING) return;
    rn_trace_start(stream, goroutine);
    rn_trace_event(stream, RN_EVENT_BLOCK, RN_WORD_WAIT + goroutine->reason,
                   rn_trace_suspended_stack(goroutine));
    stream->status = RN_TRACE_ABSENT;
}

static void introduce_thread(struct rn_machine *machine) {
    struct rn_processor *processor = rn_held(machine);
    struct rn_goroutine *goroutine = rn_load(&machine->awaiting) ? NULL : rn_current(machine);
    if (machine->plain || (!processor && !goroutine)) return;
    struct rn_trace_stream *stream = rn_trace_stream_of(machine);
    if (processor) {
        rn_trace_start_proc(stream, rn_trace_proc_of(processor));
        if (goroutine) rn_trace_start(stream, goroutine);
    } else {
        rn_trace_borrow_spare_proc(stream);
        rn_trace_start(stream, goroutine);
        rn_trace_begin_call(stream, rn_trace_blocked_stack(machine));
        rn_trace_return_spare_proc(stream);
    }
}

static void introduce_queue(struct rn_trace_stream *stream, struct rn_processor *processor) {
    struct rn_runqueue *queue = &processor->queue;
    int proc = rn_trace_proc_of(processor);
    for (uint32_t i = rn_load(&queue->head); i != rn_load(&queue->tail); i++)
        rn_trace_note(stream, RN_NOTE_INTO_LOCAL, rn_load(&queue->slots[i % RN_RUNQUEUE_CAPACITY])->id, proc,
                      0);
    for (uint32_t i = 0; i < processor->shelved_count; i++)
        rn_trace_note(stream, RN_NOTE_INTO_LOCAL, processor->shelved[i]->id, proc, 0);
    struct rn_goroutine *next = rn_load(&queue->runnext);
    if (next) rn_trace_note(stream, RN_NOTE_INTO_RUNNEXT, next->id, proc, 0);
}

void rn_trace_write_opening(struct rn_machine *writer) {
    struct rn_trace_stream *stream = rn_trace_stream_of(writer);
    rn_trace_borrow_spare_proc(stream);
    rn_for_each_goroutine(introduce, stream);
    rn_trace_return_spare_proc(stream);
    rn_trace_declare_idle_procs(stream, rn_processor_count());

    for (int id = 0; id < rn_processor_count(); id++) introduce_queue(stream, rn_processors.all[id]);
    for (size_t i = 0; i < rn_global_length(); i++)
        rn_trace_note(stream, RN_NOTE_INTO_GLOBAL, (*rn_global_slot(i))->id, RN_TRACE_NO_PROC, 0);
    for (struct rn_machine *machine = rn_first_machine(); machine; machine = machine->next)
        introduce_thread(machine);
}
