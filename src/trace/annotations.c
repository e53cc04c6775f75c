/* The program's own tasks, regions and logs. */
#include "sched/handshake.h"
#include "trace/observer.h"
#include "trace/table.h"

#include <runnext/trace.h>

enum { MAX_OPEN_REGIONS = 4095 }; /* what a record can count */

_Atomic bool rn_trace_is_on;
uint32_t rn_trace_number;

struct annotation {
    struct rn_machine *machine;
    struct rn_trace_stream *stream;
    uint64_t owner;   /* the goroutine or stand-in, */
    uint64_t *record; /* and its record */
    uint32_t stack;
};

/* If it returns true, the caller is inside the library and must call `finish`. */
RN_INLINE bool begin(struct annotation *annotation) {
    if (!go_trace_enabled()) return false;
    struct rn_machine *machine = rn_enter_to_watch();
    if (rn_observer != &rn_trace_observer) {
        rn_leave_from_watching(machine);
        return false;
    }
    struct rn_trace_stream *stream = rn_trace_stream_now(machine);
    bool is_goroutine = stream->status == RN_TRACE_RUNNING;
    *annotation = (struct annotation){
        machine, stream, is_goroutine ? stream->goroutine->id : RN_TRACE_STAND_IN_BASE + stream->thread,
        is_goroutine ? &stream->goroutine->observer_word : &stream->stand_in,
        rn_trace_stack_here(machine, stream)};
    rn_trace_begin_annotation(stream);
    return true;
}

RN_INLINE void finish(const struct annotation *annotation) {
    rn_trace_end_annotation(annotation->stream);
    rn_leave_from_watching(annotation->machine);
}

static uint32_t string(const char *text) { return rn_trace_string(rn_trace_table, text); }

bool go_trace_enabled(void) { return rn_load(&rn_trace_is_on); }

go_task go_trace_task_begin(go_task parent, const char *name) {
    static _Atomic go_task last_task;
    struct annotation annotation;
    if (!begin(&annotation)) return 0;
    go_task task = atomic_fetch_add(&last_task, 1) + 1;
    rn_trace_event(annotation.stream, RN_EVENT_TASK_BEGIN, task, parent, string(name), annotation.stack);
    finish(&annotation);
    return task;
}

void go_trace_task_end(go_task task) {
    struct annotation annotation;
    if (!task || !begin(&annotation)) return;
    rn_trace_event(annotation.stream, RN_EVENT_TASK_END, task, annotation.stack);
    finish(&annotation);
}

void go_trace_log(go_task task, const char *category, const char *message) {
    struct annotation annotation;
    if (!begin(&annotation)) return;
    rn_trace_event(annotation.stream, RN_EVENT_LOG, task, string(category), string(message),
                   annotation.stack);
    finish(&annotation);
}

go_region go_trace_region_begin(go_task task, const char *name) {
    go_region region = {0};
    struct annotation annotation;
    if (!begin(&annotation)) return region;
    union rn_trace_record record = {.bits = *annotation.record};
    if (record.regions < MAX_OPEN_REGIONS) {
        region = (go_region){name, task, annotation.owner, rn_trace_number, ++record.regions};
        *annotation.record = record.bits;
        rn_trace_event(annotation.stream, RN_EVENT_REGION_BEGIN, task, string(name), annotation.stack);
    }
    finish(&annotation);
    return region;
}

/* Go's reader rejects a whole trace for one region that ends out of turn. */
void go_trace_region_end(go_region *region) {
    struct annotation annotation;
    if (!region->depth || !begin(&annotation)) return;
    union rn_trace_record record = {.bits = *annotation.record};
    if (region->trace == rn_trace_number && region->owner == annotation.owner &&
        region->depth == record.regions) {
        record.regions--;
        *annotation.record = record.bits;
        rn_trace_event(annotation.stream, RN_EVENT_REGION_END, region->task, string(region->name),
                       annotation.stack);
    }
    region->depth = 0;
    finish(&annotation);
}
