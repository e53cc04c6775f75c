#include "trace/file.h"

#include "os/call.h"
#include "os/clock.h"
#include "trace/frames.h"
#include "trace/words.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

int rn_trace_file_open(struct rn_trace_file *file, const char *path) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0) return -errno;
    struct stat status;
    int error = fstat(descriptor, &status) == 0 ? 0 : -errno;
    if (!error && S_ISREG(status.st_mode)) {
        /* A child process inherits RUNNEXT_TRACE, and must not write over its parent's trace. */
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) error = -EBUSY;
        if (!error && ftruncate(descriptor, 0) != 0) error = -errno;
    }
    if (error) {
        close(descriptor);
        return error;
    }
    memset(file, 0, offsetof(struct rn_trace_file, batch));
    file->descriptor = descriptor;
    return 0;
}

static void write_parts(struct rn_trace_file *file, struct iovec *parts, int count) {
    while (!file->error && count > 0) {
        long result = rn_system_call(SYS_writev, file->descriptor, parts, count);
        if (result == -EINTR) continue;
        if (result < 0) file->error = (int)result;
        size_t written = result < 0 ? 0 : (size_t)result;
        file->size += written;
        for (; count > 0 && written >= parts->iov_len; count--) written -= parts++->iov_len;
        if (count > 0) *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
}

static void write_batch(struct rn_trace_file *file, uint64_t thread, int64_t time, uint8_t *payload,
                        const uint8_t *end) {
    uint8_t heading[1 + 4 * RN_TRACE_MAX_NUMBER] = {RN_EVENT_BATCH};
    const uint64_t fields[] = {file->generation, thread, (uint64_t)time, (uint64_t)(end - payload)};
    uint8_t *next = heading + 1;
    for (size_t i = 0; i < rn_count_of(fields); i++) next = rn_trace_put_number(next, fields[i]);
    struct iovec parts[] = {{heading, (size_t)(next - heading)}, {payload, (size_t)(end - payload)}};
    for (size_t i = 0; i < rn_count_of(parts); i++)
        file->checksum = rn_trace_checksum(file->checksum, parts[i].iov_base, parts[i].iov_len);
    write_parts(file, parts, rn_count_of(parts));
}

/* The batches that the writer puts together itself. */

static void open_batch(struct rn_trace_file *file, enum rn_trace_code code) {
    file->batch[0] = (uint8_t)code;
    file->end = file->batch + 1;
}

static void close_batch(struct rn_trace_file *file, uint64_t thread) {
    if (file->end > file->batch + 1) write_batch(file, thread, file->time, file->batch, file->end);
    file->end = file->batch + 1;
}

static void put_number(struct rn_trace_file *file, uint64_t value) {
    file->end = rn_trace_put_number(file->end, value);
}

/* Begins an item of a table, in a new batch if `size` more bytes might not fit. */
static void open_item(struct rn_trace_file *file, enum rn_trace_code code, uint64_t id, size_t count,
                      size_t size) {
    if ((size_t)(file->batch + sizeof file->batch - file->end) < 1 + 2 * RN_TRACE_MAX_NUMBER + size)
        close_batch(file, RN_TRACE_NO_THREAD);
    *file->end++ = (uint8_t)code;
    put_number(file, id);
    put_number(file, count);
}

static void put_string(struct rn_trace_file *file, uint64_t id, const void *bytes, size_t length) {
    open_item(file, RN_EVENT_STRING, id, length, length);
    file->end = mempcpy(file->end, bytes, length);
}

static void write_lone_string(struct rn_trace_file *file, uint64_t id, const void *bytes, size_t length) {
    open_batch(file, RN_EVENT_STRINGS);
    put_string(file, id, bytes, length);
    close_batch(file, RN_TRACE_NO_THREAD);
}

static void begin_generation(struct rn_trace_file *file, int64_t time) {
    file->generation++;
    file->time = time;
    file->checksum = 0;
    file->next_note_id = RN_TRACE_FIRST_NOTE_ID;
}

void rn_trace_file_begin(struct rn_trace_file *file) {
    char header[] = RN_TRACE_HEADER;
    write_parts(file, &(struct iovec){header, sizeof header}, 1);
    begin_generation(file, RN_TRACE_OPENING_TIME);
    write_lone_string(file, RN_TRACE_VERSION_ID, RN_TRACE_VERSION, strlen(RN_TRACE_VERSION));
}

void rn_trace_file_write(struct rn_trace_file *file, struct rn_trace_buffer *buffers) {
    for (struct rn_trace_buffer *buffer = buffers; buffer; buffer = buffers) {
        write_batch(file, buffer->thread, buffer->time, buffer->events, buffer->events_end);
        open_batch(file, RN_EVENT_STRINGS);
        for (const uint8_t *piece = buffer->notes; piece < buffer->notes_end; piece += RN_TRACE_MAX_STRING)
            put_string(file, file->next_note_id++, piece,
                       rn_smaller((size_t)(buffer->notes_end - piece), RN_TRACE_MAX_STRING));
        close_batch(file, buffer->thread);
        buffers = buffer->next;
        rn_trace_buffer_recycle(buffer);
    }
}

static void write_stacks(struct rn_trace_file *file, struct rn_trace_table *table) {
    open_batch(file, RN_EVENT_STACKS);
    for (struct rn_trace_entry *entry = NULL; (entry = rn_trace_table_next(table, entry));) {
        if (entry->kind != RN_ENTRY_STACK) continue;
        struct rn_trace_frame frames[RN_TRACE_MAX_FRAMES];
        size_t count = rn_trace_frames(table, entry, frames);
        open_item(file, RN_EVENT_STACK, entry->id, count, count * 4 * RN_TRACE_MAX_NUMBER);
        for (size_t i = 0; i < count; i++) {
            put_number(file, frames[i].program_counter);
            put_number(file, frames[i].function);
            put_number(file, frames[i].file);
            put_number(file, frames[i].line);
        }
    }
    close_batch(file, RN_TRACE_NO_THREAD);
}

static void write_strings(struct rn_trace_file *file, struct rn_trace_table *table) {
    open_batch(file, RN_EVENT_STRINGS);
    for (size_t id = 1; id < RN_WORD_COUNT; id++)
        put_string(file, id, rn_trace_words[id], strlen(rn_trace_words[id]));
    for (struct rn_trace_entry *entry = NULL; (entry = rn_trace_table_next(table, entry));)
        if (entry->kind == RN_ENTRY_STRING) put_string(file, entry->id, entry->key, entry->length);
    close_batch(file, RN_TRACE_NO_THREAD);
}

void rn_trace_file_seal(struct rn_trace_file *file, struct rn_trace_table *table, int64_t time,
                        bool is_last) {
    rn_trace_table_retire(table);
    write_stacks(file, table);
    write_strings(file, table);
    open_batch(file, RN_EVENT_FREQUENCY);
    put_number(file, RN_SECOND);
    close_batch(file, RN_TRACE_NO_THREAD);

    uint8_t seal[RN_TRACE_SEAL_LENGTH] = {is_last};
    memcpy(seal + 1, &file->checksum, sizeof file->checksum);
    write_lone_string(file, RN_TRACE_SEAL_ID, seal, sizeof seal);
    if (!file->error) file->sealed_size = file->size;
    begin_generation(file, time);
}

int rn_trace_file_close(struct rn_trace_file *file) {
    if (file->error) rn_system_call(SYS_ftruncate, file->descriptor, file->sealed_size);
    rn_system_call(SYS_flock, file->descriptor, LOCK_UN); /* a forked child may share the descriptor */
    long error = rn_system_call(SYS_close, file->descriptor);
    return file->error ? file->error : (int)error;
}
