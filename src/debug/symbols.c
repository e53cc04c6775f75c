#include "debug/symbols.h"

#include "sched/sanitizer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef RN_BACKTRACE_HEADER
#include RN_BACKTRACE_HEADER

/* An address that cannot be resolved is named by its module, so no error needs a report. */
static void ignore_error(void *data, const char *message, int number) {
    (void)data, (void)message, (void)number;
}

static struct backtrace_state *shared_state(void) {
    static struct backtrace_state *_Atomic shared;
    struct backtrace_state *state = atomic_load(&shared);
    if (state) return state;
    struct backtrace_state *created = backtrace_create_state(NULL, true, ignore_error, NULL);
    return atomic_compare_exchange_strong(&shared, &state, created) ? created : state;
}

static int add_frame(void *data, uintptr_t program_counter, const char *file, int line,
                     const char *function) {
    (void)program_counter;
    struct rn_symbols *symbols = data;
    if (symbols->count == RN_INLINE_DEPTH) symbols->count--; /* the outermost function matters most */
    symbols->frames[symbols->count++] = (struct rn_frame){function, file ? file : "", line};
    return 0;
}

static void set_name(void *data, uintptr_t program_counter, const char *name, uintptr_t start,
                     uintptr_t size) {
    (void)program_counter, (void)start, (void)size;
    *(const char **)data = name;
}

static void look_up(uintptr_t program_counter, struct rn_symbols *symbols) {
    struct backtrace_state *state = shared_state();
    if (!state) return;
    backtrace_pcinfo(state, program_counter, add_frame, ignore_error, symbols);
    const char **outermost = &symbols->frames[symbols->count ? symbols->count - 1 : 0].function;
    if (!*outermost) backtrace_syminfo(state, program_counter, set_name, ignore_error, (void *)outermost);
}
#else
static void look_up(uintptr_t program_counter, struct rn_symbols *symbols) {
    (void)program_counter, (void)symbols;
}
#endif

/* Reads one line, cut to fit. Neither stdio nor dladdr will do here: they take locks. */
struct line_reader {
    int fd;
    ssize_t next, length;
    char buffer[1024];
};

static bool read_line(struct line_reader *reader, char *line, size_t capacity) {
    for (size_t length = 0;;) {
        if (reader->next == reader->length) {
            reader->next = 0;
            reader->length = read(reader->fd, reader->buffer, sizeof reader->buffer);
            if (reader->length <= 0) return false;
        }
        char next = reader->buffer[reader->next++];
        if (next == '\n') {
            line[length] = '\0';
            return true;
        }
        if (length + 1 < capacity) line[length++] = next;
    }
}

static void name_by_module(uintptr_t program_counter, char *name, size_t capacity) {
    snprintf(name, capacity, "0x%" PRIxPTR, program_counter);
    struct line_reader reader = {.fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    if (reader.fd < 0) return;
    char line[512];
    for (uintptr_t module_start = 0; read_line(&reader, line, sizeof line);) {
        char *rest; /* "start-end rwxp offset device inode path" */
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        if (strtoul(rest + strlen(" rwxp "), &rest, 16) == 0) module_start = start;
        if (program_counter < start || program_counter >= end) continue;
        const char *slash = strrchr(rest, '/');
        if (slash) snprintf(name, capacity, "%.70s+0x%" PRIxPTR, slash + 1, program_counter - module_start);
        break;
    }
    close(reader.fd);
}

void rn_symbolize(uintptr_t program_counter, struct rn_symbols *symbols) {
    *symbols = (struct rn_symbols){.frames[0].file = ""};
    RN_SANITIZE(concealed, true);
    look_up(program_counter, symbols);
    RN_SANITIZE(concealed, false);
    if (symbols->count == 0) symbols->count = 1;
    for (size_t i = 0; i < symbols->count; i++) {
        if (symbols->frames[i].function) continue;
        name_by_module(program_counter, symbols->module_and_offset, sizeof symbols->module_and_offset);
        symbols->frames[i].function = symbols->module_and_offset;
    }
}

void rn_symbols_prepare(void) {
    struct rn_symbols symbols;
    rn_symbolize((uintptr_t)rn_symbols_prepare, &symbols);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The debug information spells the sources' directory as __FILE__ does. */
bool rn_frame_is_in_library(const struct rn_frame *frame) {
    /* A stripped library has only its public names. */
    if (!frame->file[0] &&
        (starts_with(frame->function, "go_") || starts_with(frame->function, "librunnext.so")))
        return true;
    size_t directory_length = sizeof __FILE__ - sizeof "debug/symbols.c";
    return starts_with(frame->function, "rn_") || starts_with(frame->function, "go_run_") ||
           (directory_length > 0 && strncmp(frame->file, __FILE__, directory_length) == 0) ||
           strstr(frame->file, "include/runnext/");
}

bool rn_frame_is_public(const struct rn_frame *frame) {
    return starts_with(frame->function, "go_") && !starts_with(frame->function, "go_run_");
}
