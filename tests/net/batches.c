/* Many TCP readers that wake together, for whom the poller may do the reading. */
#include "support.h"

#include <stdatomic.h>

enum { CONNECTIONS = 40, STREAM_SIZE = 30000, LONGEST = 700 };

static unsigned char byte_at(size_t stream, size_t position) {
    return (unsigned char)((position + 7 * stream) % 251);
}

/* Sends in bursts, and waits for each to be acknowledged, so that the reader often has to wait. */
static void send_stream(go_io io, size_t stream) {
    test_random random = test_random_new(stream);
    unsigned char burst[LONGEST];
    for (size_t sent = 0; sent < STREAM_SIZE;) {
        size_t size = 1 + test_random_below(&random, LONGEST);
        if (size > STREAM_SIZE - sent) size = STREAM_SIZE - sent;
        for (size_t i = 0; i < size; i++) burst[i] = byte_at(stream, sent++);
        CHECK_EQ(go_write(NULL, io, burst, size, NULL), 0);
        CHECK_EQ(go_read_full(NULL, io, burst, size, NULL), 0);
    }
    CHECK_EQ(go_close_write(io), 0);
}
GO_FUNC(send_stream, go_io, size_t);

/* Reads by one of the two calls. Returns how much, which may be nothing, or -1 at the end of the stream. */
static ssize_t read_somehow(test_random *random, go_io io, unsigned char *buffer, size_t size) {
    bool whole = test_random_below(random, 4) == 0;
    bool limited = whole || test_random_below(random, 2); /* the sender may be waiting for us */
    go_ctx *ctx = limited ? go_ctx_with_timeout(NULL, (int64_t)test_random_below(random, GO_MS)) : NULL;
    size_t done = 0;
    ssize_t result = whole ? go_read_full(ctx, io, buffer, size, &done) : go_read(ctx, io, buffer, size);
    go_ctx_release(ctx);
    CHECK(result >= 0 || result == -ETIMEDOUT || result == -ENODATA);
    if (whole) return result == -ENODATA && done == 0 ? -1 : (ssize_t)done;
    return result == 0 ? -1 : result < 0 ? 0 : result;
}

static void check_stream(go_io io, size_t stream, results_tx out) {
    test_random random = test_random_new(CONNECTIONS + stream);
    unsigned char buffer[LONGEST + 1];
    size_t total = 0;
    for (ssize_t length = 0; length >= 0;) {
        size_t size = 1 + test_random_below(&random, LONGEST);
        memset(buffer, 0xff, sizeof buffer);
        length = read_somehow(&random, io, buffer, size);
        for (ssize_t i = 0; i <= LONGEST; i++)
            CHECK_EQ(buffer[i], i < length ? byte_at(stream, total++) : 0xff);
        if (length > 0) CHECK_EQ(go_write(NULL, io, buffer, (size_t)length, NULL), 0);
    }
    go_send(out, (long)total);
}
GO_FUNC(check_stream, go_io, size_t, results_tx);

TEST(every_stream_arrives_whole_through_reads_of_any_size_and_timeouts) {
    results totals[CONNECTIONS];
    for (size_t i = 0; i < CONNECTIONS; i++) {
        pair ends = tcp_pair();
        totals[i] = go_chan_make(results, 1);
        go(check_stream, ends.near, i, totals[i].tx);
        go(send_stream, ends.far, i);
    }
    for (size_t i = 0; i < CONNECTIONS; i++) CHECK_EQ(result_of(totals[i]), STREAM_SIZE);
}

TEST(what_a_read_did_not_ask_for_stays_in_the_socket) {
    pair ends = tcp_pair();
    results first = start_read(ends.near);
    settle();
    put(ends.far, "abc");
    CHECK_EQ(result_of(first), 'a');
    char rest[8] = "";
    CHECK_EQ(recv(go_io_fd(ends.near), rest, sizeof rest - 1, 0), 2);
    CHECK_STREQ(rest, "bc");
}

static void close_on_input(go_io signal, go_io victim) {
    expect(signal, "!");
    CHECK_EQ(go_io_close(victim), 0);
    put(signal, "?");
}
GO_FUNC(close_on_input, go_io, go_io);

static void tell_whether_the_buffer_matches(go_io io, results_tx out) {
    char byte = 0;
    ssize_t result = go_read(NULL, io, &byte, 1);
    go_send(out, result == 1 ? byte == 'x' : result == -EBADF && byte == 0);
}
GO_FUNC(tell_whether_the_buffer_matches, go_io, results_tx);

TEST(a_read_that_races_with_a_close_reports_what_it_took) {
    for (int round = 0; round < 20; round++) {
        pair signal = tcp_pair(), data = tcp_pair();
        results matches = go_chan_make(results, 1);
        go(close_on_input, signal.near, data.near);
        go(tell_whether_the_buffer_matches, data.near, matches.tx);
        settle();
        put(signal.far, "!");
        (void)go_write(NULL, data.far, "x", 1, NULL); /* the other end may have gone already */
        CHECK_EQ(result_of(matches), true);
        expect(signal.far, "?");
    }
}

static atomic_bool finished;

static void spin_until_finished(go_io io) {
    expect(io, "spin");
    while (!atomic_load(&finished)) {
    }
}
GO_FUNC(spin_until_finished, go_io);

TEST(a_handler_that_never_ends_does_not_strand_its_batch) {
    pair spinner = tcp_pair(), other = tcp_pair();
    go(spin_until_finished, spinner.near);
    results read = start_read(other.near);
    settle();
    put(spinner.far, "spin");
    put(other.far, "x");
    CHECK_EQ(result_of(read), 'x');
    atomic_store(&finished, true);
}
