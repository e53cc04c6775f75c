#include "reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

struct string {
    const struct name *name; /* once it has been asked for */
    char text[];
};

static bool fail(struct reader *reader, const char *message) {
    if (!reader->error[0]) snprintf(reader->error, sizeof reader->error, "%s", message);
    return false;
}

bool reader_corrupt(struct reader *reader, const char *format, ...) {
    char cause[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    char message[sizeof reader->error];
    snprintf(message, sizeof message, "the trace is corrupt before byte %" PRIu64 ": %s", reader->offset,
             cause);
    return fail(reader, message);
}

static struct string *find_string(struct reader *reader, uint64_t id) {
    struct string *string = map_find(&reader->strings, id);
    if (string) return string;
    if (id != 0) reader_corrupt(reader, "string %" PRIu64 " is missing", id);
    return map_obtain(&reader->strings, id, sizeof *string + 1);
}

const char *reader_text(struct reader *reader, uint64_t id) { return find_string(reader, id)->text; }

const struct name *reader_name(struct reader *reader, uint64_t id) {
    struct string *string = find_string(reader, id);
    if (!string->name) string->name = intern(&reader->names, string->text);
    return string->name;
}

static struct stack empty_stack(struct reader *reader) {
    const struct name *nothing = reader_name(reader, 0);
    return (struct stack){nothing, nothing, nothing};
}

struct stack reader_stack(struct reader *reader, uint64_t id) {
    const struct stack *stack = map_find(&reader->stacks, id);
    if (stack) return *stack;
    if (id != 0) reader_corrupt(reader, "stack %" PRIu64 " is missing", id);
    return empty_stack(reader);
}

/* The functions below return false at the end of the file too; only then do they leave no error. */

static bool read_exactly(struct reader *reader, void *buffer, size_t length) {
    size_t count = fread(buffer, 1, length, reader->file);
    reader->offset += count;
    return ferror(reader->file) ? fail(reader, strerror(errno)) : count == length;
}

struct raw_batch {
    uint64_t generation, thread, time;
    uint8_t *payload;
    struct bytes rest; /* of the payload */
};

static bool read_batch(struct reader *reader, struct raw_batch *batch) {
    uint8_t heading[1 + 4 * RN_TRACE_MAX_NUMBER];
    size_t length = 1;
    if (!read_exactly(reader, heading, 1)) return false;
    if (heading[0] != RN_EVENT_BATCH) return reader_corrupt(reader, "a batch should begin here");
    for (int numbers = 0; numbers < 4 && length < sizeof heading; numbers += heading[length++] < 0x80)
        if (!read_exactly(reader, &heading[length], 1)) return false;

    struct bytes fields = {heading + 1, heading + length, false};
    batch->generation = take_number(&fields);
    batch->thread = take_number(&fields);
    batch->time = take_number(&fields);
    uint64_t size = take_number(&fields);
    if (fields.overrun || size > RN_TRACE_MAX_BATCH)
        return reader_corrupt(reader, "a batch has a bad heading");

    batch->payload = allocate(size);
    batch->rest = (struct bytes){batch->payload, batch->payload + size, false};
    LIST_APPEND(reader->payloads, batch->payload);
    if (!read_exactly(reader, batch->payload, size)) return false;
    reader->checksum =
        rn_trace_checksum(rn_trace_checksum(reader->checksum, heading, length), batch->payload, size);
    return true;
}

static bool take_code(struct bytes *bytes, enum rn_trace_code code) {
    if (bytes->next == bytes->end || *bytes->next != code) return false;
    bytes->next++;
    return true;
}

struct raw_string {
    uint64_t id, length;
    const uint8_t *bytes;
};

static bool take_string(struct bytes *bytes, struct raw_string *string) {
    if (!take_code(bytes, RN_EVENT_STRING)) return false;
    string->id = take_number(bytes);
    string->length = take_number(bytes);
    string->bytes = bytes->next;
    bytes->overrun |=
        string->length > RN_TRACE_MAX_STRING || string->length > (size_t)(bytes->end - bytes->next);
    if (!bytes->overrun) bytes->next += string->length;
    return !bytes->overrun;
}

static bool finish_table(struct reader *reader, const struct bytes *table) {
    return (table->next == table->end && !table->overrun) || reader_corrupt(reader, "a table is malformed");
}

/* Whether the batch opens with the string `id`. */
static bool holds_string(struct bytes payload, uint64_t id, struct raw_string *string) {
    return take_code(&payload, RN_EVENT_STRINGS) && take_string(&payload, string) && string->id == id;
}

static bool add_strings(struct reader *reader, struct bytes table) {
    for (struct raw_string raw; take_string(&table, &raw);) {
        if (map_find(&reader->strings, raw.id)) return reader_corrupt(reader, "two strings have the same id");
        struct string *string = map_obtain(&reader->strings, raw.id, sizeof *string + raw.length + 1);
        memcpy(string->text, raw.bytes, raw.length);
    }
    return finish_table(reader, &table);
}

/* Joins the pieces, in place. */
static bool add_notes(struct reader *reader, struct raw_batch *batch) {
    size_t count = reader->batches.count;
    if (count == 0 || reader->batches.items[count - 1].thread != batch->thread)
        return reader_corrupt(reader, "notes do not follow their events");
    uint8_t *end = batch->payload;
    for (struct raw_string piece; take_string(&batch->rest, &piece); end += piece.length)
        memmove(end, piece.bytes, piece.length);
    reader->batches.items[count - 1].notes = (struct bytes){batch->payload, end, false};
    return finish_table(reader, &batch->rest);
}

static const struct name *name_site(struct reader *reader, const char *function, const char *path,
                                    uint64_t line) {
    if (!path[0]) return intern(&reader->names, function);
    const char *slash = strrchr(path, '/');
    char site[2 * RN_TRACE_MAX_STRING + 32];
    snprintf(site, sizeof site, "%s (%s:%" PRIu64 ")", function, slash ? slash + 1 : path, line);
    return intern(&reader->names, site);
}

static bool add_stacks(struct reader *reader, struct bytes table) {
    while (take_code(&table, RN_EVENT_STACK)) {
        struct stack *stack = MAP_OBTAIN(struct stack, &reader->stacks, take_number(&table));
        *stack = empty_stack(reader);
        for (uint64_t frames = take_number(&table); frames > 0 && !table.overrun; frames--) {
            take_number(&table); /* the program counter */
            stack->entry = reader_name(reader, take_number(&table));
            const char *path = reader_text(reader, take_number(&table));
            uint64_t line = take_number(&table);
            if (stack->caller->text[0] || strncmp(stack->entry->text, "go_", 3) == 0) continue;
            /* Distributions build their libraries with no paths, or with relative ones. */
            const struct name *site = name_site(reader, stack->entry->text, path, line);
            if (!stack->site->text[0]) stack->site = site;
            /* _FORTIFY_SOURCE inlines a wrapper from a system header around calls such as read. */
            bool in_system_header = strncmp(path, "/usr/", 5) == 0 && strstr(path, "/include/");
            if (path[0] == '/' && !in_system_header) stack->caller = site;
        }
        if (!stack->caller->text[0]) stack->caller = stack->site;
    }
    return finish_table(reader, &table);
}

static bool add_batch(struct reader *reader, struct raw_batch *batch) {
    if (take_code(&batch->rest, RN_EVENT_STRINGS))
        return batch->thread == RN_TRACE_NO_THREAD ? add_strings(reader, batch->rest)
                                                   : add_notes(reader, batch);
    if (take_code(&batch->rest, RN_EVENT_STACKS))
        LIST_APPEND(reader->stack_tables, batch->rest); /* their strings may be yet to come */
    else if (!take_code(&batch->rest, RN_EVENT_FREQUENCY))
        LIST_APPEND(reader->batches, (struct batch){batch->thread, batch->time, batch->rest, {0}, NULL});
    return true;
}

static bool close_generation(struct reader *reader, struct raw_string seal, uint64_t checksum) {
    bool intact = seal.length == RN_TRACE_SEAL_LENGTH && seal.bytes[0] <= 1 &&
                  memcmp(seal.bytes + 1, &checksum, sizeof checksum) == 0;
    if (!intact && !(reader->ignore_checksums && seal.length > 0))
        return reader_corrupt(reader, "generation %" PRIu64 " fails its checksum", reader->generations + 1);
    reader->saw_last = seal.bytes[0];
    reader->generations++;
    reader->checksum = 0;
    for (size_t i = 0; i < reader->stack_tables.count; i++) add_stacks(reader, reader->stack_tables.items[i]);
    return !reader->error[0];
}

static const char too_short[] =
    "the trace is truncated within its first generation, so none of it can be read";

bool reader_open(struct reader *reader) {
    static const char from_go[] = "this trace is from a Go program, not from runnext; use `go tool trace`";
    char header[sizeof RN_TRACE_HEADER] = {0};
    bool whole = read_exactly(reader, header, sizeof header);
    if (reader->offset == 0) return fail(reader, "the file is empty");
    if (memcmp(header, RN_TRACE_HEADER, reader->offset) != 0) {
        bool is_go = memcmp(header, "go 1.", 5) == 0 && memmem(header, sizeof header, " trace\0\0", 8);
        return fail(reader, is_go ? from_go : "this is not an execution trace, or its header is damaged");
    }
    struct raw_batch batch = {0};
    struct raw_string version;
    if (!whole || !read_batch(reader, &batch)) return fail(reader, too_short);
    if (!holds_string(batch.rest, RN_TRACE_VERSION_ID, &version)) return fail(reader, from_go);
    if (version.length != strlen(RN_TRACE_VERSION) ||
        memcmp(version.bytes, RN_TRACE_VERSION, version.length) != 0)
        return fail(reader,
                    "the trace has an unknown version: it is corrupt, or needs a later runnext-trace");
    return true;
}

static bool read_generation(struct reader *reader) {
    for (uint64_t previous_time = 0;;) {
        uint64_t checksum_before = reader->checksum;
        struct raw_batch batch = {0};
        struct raw_string seal;
        if (!read_batch(reader, &batch)) return false;
        if (batch.generation != reader->generations + 1)
            return reader_corrupt(reader, "the generations are out of order");
        if (holds_string(batch.rest, RN_TRACE_SEAL_ID, &seal)) {
            if (batch.thread != RN_TRACE_NO_THREAD || batch.time != previous_time)
                return reader_corrupt(reader, "a seal has a bad heading"); /* which its checksum leaves out */
            return close_generation(reader, seal, checksum_before);
        }
        previous_time = batch.time;
        if (!add_batch(reader, &batch)) return false;
    }
}

static void drop_generation(struct reader *reader) {
    for (size_t i = 0; i < reader->payloads.count; i++) free(reader->payloads.items[i]);
    reader->payloads.count = reader->batches.count = reader->stack_tables.count = 0;
    map_clear(&reader->strings);
    map_clear(&reader->stacks);
}

enum outcome reader_next_generation(struct reader *reader) {
    drop_generation(reader);
    if (reader->saw_last) {
        if (getc(reader->file) == EOF) return OUTCOME_COMPLETE;
        reader->offset++;
        reader_corrupt(reader, "the file goes on after the end of the trace");
    } else if (read_generation(reader)) {
        return OUTCOME_MORE;
    }
    if (reader->generations == 0) fail(reader, too_short);
    return reader->error[0] ? OUTCOME_FAILED : OUTCOME_TRUNCATED;
}

void reader_close(struct reader *reader) {
    drop_generation(reader);
    free(reader->payloads.items);
    free(reader->batches.items);
    free(reader->stack_tables.items);
    map_clear(&reader->names);
}
