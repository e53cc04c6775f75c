/* Reading and writing byte streams. */
#include "support.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

enum { LARGE = 32 << 20 }; /* more than the kernel buffers */

static pair (*const kinds[])(void) = {tcp_pair, unix_pair, pipe_pair};
#define FOR_EACH_KIND(kind) for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)

static unsigned char pattern(size_t position) { return (unsigned char)(position % 251); }

static unsigned char *patterned(size_t size) {
    unsigned char *data = malloc(size);
    CHECK(data);
    for (size_t i = 0; i < size; i++) data[i] = pattern(i);
    return data;
}

/* Reads to the end in pieces of any size, and gives the total. */
static void verify(go_io io, results_tx out) {
    test_random random = test_random_new(1);
    unsigned char buffer[20000];
    size_t total = 0;
    for (ssize_t length;
         (length = go_read(NULL, io, buffer, 1 + test_random_below(&random, sizeof buffer)));) {
        CHECK_GT(length, 0);
        for (ssize_t i = 0; i < length; i++) CHECK_EQ(buffer[i], pattern(total++));
    }
    go_send(out, (long)total);
}
GO_FUNC(verify, go_io, results_tx);

static results start_verifying(go_io io) {
    results total = go_chan_make(results, 1);
    go(verify, io, total.tx);
    return total;
}

TEST(short_vectored_writes_of_every_length_arrive_whole) {
    enum { LONGEST = 1100, TOTAL = LONGEST * (LONGEST + 1) / 2 };
    unsigned char *data = patterned(TOTAL), *next = data;
    pair ends = tcp_pair();
    results total = start_verifying(ends.near);
    for (size_t size = 1, done; size <= LONGEST; next += size++) {
        struct iovec pieces[] = {{next, size / 3}, {NULL, 0}, {next + size / 3, size - size / 3}};
        CHECK_EQ(go_writev(NULL, ends.far, pieces, 3, &done), 0);
        CHECK_EQ(done, size);
    }
    go_io_close(ends.far);
    CHECK_EQ(result_of(total), TOTAL);
    free(data);
}

TEST(a_device_gets_the_pieces_of_a_vectored_write_one_by_one) {
    uint64_t first = 1, second = 20, sum = 0;
    size_t done;
    go_io counter;
    CHECK_EQ(go_io_adopt(eventfd(0, EFD_CLOEXEC), &counter), 0);
    struct iovec pieces[] = {{&first, sizeof first}, {&second, sizeof second}};
    CHECK_EQ(go_writev(NULL, counter, pieces, 2, &done), 0);
    CHECK_EQ(done, sizeof first + sizeof second);
    CHECK_EQ(go_read_full(NULL, counter, &sum, sizeof sum, NULL), 0);
    CHECK_EQ(sum, 21);
    go_io_close(counter);
}

TEST(a_vectored_write_delivers_every_piece) {
    enum { PIECES = 3000, LONGEST = 2000 };
    static struct iovec pieces[PIECES];
    unsigned char *data = patterned(PIECES * LONGEST);
    test_random random = test_random_new(0);
    FOR_EACH_KIND(kind) {
        size_t size = 0, done;
        for (size_t i = 0; i < PIECES; size += pieces[i++].iov_len) {
            pieces[i] = (struct iovec){data + size, i % 7 ? test_random_below(&random, LONGEST) : 0};
        }
        pair ends = kinds[kind]();
        results total = start_verifying(ends.near);
        CHECK_EQ(go_writev(NULL, ends.far, pieces, PIECES, &done), 0);
        CHECK_EQ(done, size);
        go_io_close(ends.far);
        CHECK_EQ(result_of(total), size);
    }
    free(data);
}

TEST(a_read_timeout_leaves_the_connection_usable) {
    FOR_EACH_KIND(kind) {
        pair ends = kinds[kind]();
        char buffer[8] = "";
        size_t done = 0;
        CHECK_EQ(go_read(briefly(), ends.near, buffer, sizeof buffer), -ETIMEDOUT);
        put(ends.far, "ab");
        while (done == 0) CHECK_EQ(go_read_full(briefly(), ends.near, buffer, 4, &done), -ETIMEDOUT);
        CHECK_STREQ(buffer, "ab");
        put(ends.far, "cd");
        expect(ends.near, "cd");
    }
}

TEST(a_write_timeout_tells_where_to_go_on) {
    enum { PART = 251 * 4096 };
    unsigned char *data = patterned(PART);
    FOR_EACH_KIND(kind) {
        pair ends = kinds[kind]();
        size_t done, size = PART;
        int error;
        while ((error = go_write(briefly(), ends.far, data, PART, &done)) == 0) size += PART;
        CHECK_EQ(error, -ETIMEDOUT);
        results total = start_verifying(ends.near);
        CHECK_EQ(go_write(NULL, ends.far, data + done, PART - done, NULL), 0);
        go_io_close(ends.far);
        CHECK_EQ(result_of(total), size);
    }
    free(data);
}

TEST(a_done_context_consumes_nothing) {
    pair ends = tcp_pair();
    go_ctx *ctx = go_ctx_with_cancel(NULL);
    go_defer(go_ctx_release, ctx);
    go_ctx_cancel(ctx);
    put(ends.far, "x");
    char byte;
    CHECK_EQ(go_read(ctx, ends.near, &byte, 1), -ECANCELED);
    CHECK_EQ(go_write(ctx, ends.far, "y", 1, NULL), -ECANCELED);
    CHECK_EQ(go_read(NULL, ends.near, &byte, 0), 0);
    put(ends.far, "z");
    expect(ends.near, "xz");
}

TEST(half_close_ends_one_direction) {
    pair ends = tcp_pair();
    char buffer[16];
    size_t done;
    put(ends.far, "question");
    CHECK_EQ(go_close_write(ends.far), 0);
    CHECK_EQ(go_read_full(NULL, ends.near, buffer, sizeof buffer, &done), -ENODATA);
    CHECK_EQ(done, 8);
    put(ends.near, "answer");
    expect(ends.far, "answer");
}

/* In the next four, a read leaves something behind for which no further event will come. */
TEST(the_end_is_seen_after_a_short_read) {
    pair ends = tcp_pair();
    char buffer[16];
    put(ends.far, "last");
    go_io_close(ends.far);
    settle();
    CHECK_EQ(go_read(NULL, ends.near, buffer, sizeof buffer), 4);
    CHECK_EQ(go_read(NULL, ends.near, buffer, sizeof buffer), 0);
    CHECK_EQ(go_read(NULL, ends.near, buffer, sizeof buffer), 0);
}

TEST(the_end_is_seen_after_full_reads) {
    pair ends = tcp_pair();
    put(ends.far, "onetwo");
    expect(ends.near, "one");
    expect(ends.near, "two");
    put(ends.far, "sixten");
    go_io_close(ends.far);
    expect(ends.near, "six");
    expect(ends.near, "ten");
    CHECK_EQ(result_of(start_read(ends.near)), 0);
}

TEST(data_behind_an_urgent_byte_is_read) {
    pair ends = tcp_pair();
    CHECK_EQ(send(go_io_fd(ends.far), "before!", 7, MSG_OOB), 7);
    put(ends.far, "after");
    settle();
    char buffer[32];
    CHECK_EQ(go_read(NULL, ends.near, buffer, sizeof buffer), 6);
    expect(ends.near, "after");
}

TEST(data_behind_a_passed_descriptor_is_read) {
    pair ends = unix_pair();
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &(int){STDERR_FILENO}, sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){"one", 3},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    CHECK_EQ(sendmsg(go_io_fd(ends.far), &message, 0), 3);
    put(ends.far, "two");
    settle();
    char buffer[32];
    CHECK_EQ(go_read(NULL, ends.near, buffer, sizeof buffer), 3);
    expect(ends.near, "two");
}

TEST(a_reset_wakes_the_reader_and_raises_no_signal) {
    signal(SIGPIPE, SIG_DFL);
    pair ends = tcp_pair();
    results reader = start_read(ends.near);
    settle();
    reset(ends.far);
    CHECK_EQ(result_of(reader), -ECONNRESET);
    CHECK_EQ(go_write(NULL, ends.near, "x", 1, NULL), -EPIPE);
    CHECK_EQ(go_writev(NULL, ends.near, (struct iovec[]){{"x", 1}, {"y", 1}}, 2, NULL), -EPIPE);
}

static void close_after_a_byte(go_io io) {
    result_of(start_read(io));
    go_io_close(io);
}
GO_FUNC(close_after_a_byte, go_io);

TEST(a_reader_that_goes_away_raises_no_signal) {
    signal(SIGPIPE, SIG_DFL);
    char *data = calloc(1, LARGE);
    FOR_EACH_KIND(kind) {
        pair ends = kinds[kind]();
        go(close_after_a_byte, ends.near);
        int error = go_write(NULL, ends.far, data, LARGE, NULL);
        CHECK(error == -EPIPE || error == -ECONNRESET);
        CHECK_EQ(go_write(NULL, ends.far, "x", 1, NULL), -EPIPE);
    }
    free(data);
}

enum { RECORD = 100000, WORKERS = 8, RECORDS_EACH = 5 };

static void write_records(go_io io, char letter) {
    char *record = memset(malloc(RECORD), letter, RECORD);
    for (int i = 0; i < RECORDS_EACH; i++) CHECK_EQ(go_write(NULL, io, record, RECORD, NULL), 0);
    free(record);
}
GO_FUNC(write_records, go_io, char);

static void read_records(go_io io, go_waitgroup *readers) {
    char *record = malloc(RECORD);
    for (int i = 0; i < RECORDS_EACH; i++) {
        CHECK_EQ(go_read_full(NULL, io, record, RECORD, NULL), 0);
        CHECK_EQ(memcmp(record, record + 1, RECORD - 1), 0);
    }
    free(record);
    go_wg_done(readers);
}
GO_FUNC(read_records, go_io, go_waitgroup *);

TEST(concurrent_calls_do_not_interleave) {
    pair ends = pipe_pair();
    go_waitgroup readers = {0};
    go_wg_add(&readers, WORKERS);
    for (int i = 0; i < WORKERS; i++) {
        go(write_records, ends.far, (char)('a' + i));
        go(read_records, ends.near, &readers);
    }
    go_wg_wait(&readers);
}

TEST(a_call_that_waits_for_its_turn_can_time_out) {
    pair ends = tcp_pair();
    results first = start_read(ends.near);
    settle();
    char byte;
    CHECK_EQ(go_read(briefly(), ends.near, &byte, 1), -ETIMEDOUT);
    put(ends.far, "ab");
    CHECK_EQ(result_of(first), 'a');
    expect(ends.near, "b");
}

static void echo_bytes(go_io io) {
    char buffer[64];
    for (ssize_t length; (length = go_read(NULL, io, buffer, sizeof buffer)) > 0;) {
        CHECK_EQ(go_write(NULL, io, buffer, (size_t)length, NULL), 0);
    }
}
GO_FUNC(echo_bytes, go_io);

static void make_round_trips(int count) {
    pair ends = tcp_pair();
    go(echo_bytes, ends.far);
    for (int i = 0; i < count; i++) {
        put(ends.near, "ping");
        expect(ends.near, "ping");
    }
}

THREAD_TEST(a_plain_thread_can_wait) { make_round_trips(200); }

TEST(timeouts_that_race_with_data_lose_nothing) {
    pair ends = tcp_pair();
    go(echo_bytes, ends.far);
    test_random random = test_random_new(0);
    for (int i = 0; i < 1000; i++) {
        char sent = (char)i, received[8];
        CHECK_EQ(go_write(NULL, ends.near, &sent, 1, NULL), 0);
        ssize_t result = -ETIMEDOUT;
        for (int64_t limit = 1 + test_random_below(&random, 20 * GO_US); result == -ETIMEDOUT; limit *= 2) {
            go_ctx *ctx = go_ctx_with_timeout(NULL, limit);
            result = go_read(ctx, ends.near, received, sizeof received);
            go_ctx_release(ctx);
        }
        CHECK_EQ(result, 1);
        CHECK_EQ(received[0], sent);
    }
}

static atomic_bool finished;

static void hog(void) {
    while (!atomic_load_explicit(&finished, memory_order_relaxed)) {
    }
}
GO_FUNC(hog);

TEST(served_while_hogs_occupy_every_processor) {
    if (go_maxprocs(0) > 2) go_maxprocs(2);
    for (int i = 0; i < 2 * go_maxprocs(0); i++) go(hog);
    make_round_trips(5);
    finished = true;
}

static void respawn(void);
GO_FUNC(respawn);
static void respawn(void) {
    if (!finished) go(respawn);
}

TEST(served_while_goroutines_keep_starting_each_other) {
    go_maxprocs(1);
    go(respawn);
    make_round_trips(5);
    finished = true;
}
