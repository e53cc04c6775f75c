/* A scene about the poller: bytes are echoed over a connection, and reads time out without losing any. */
#include "program.h"

#include <poll.h>
#include <sys/socket.h>

static ssize_t read_some(struct actor *actor, go_io io, unsigned char *bytes, size_t size) {
    for (;; step(actor)) {
        go_ctx *ctx = one_in(actor, 4) ? go_ctx_with_timeout(NULL, moment(actor)) : NULL;
        /* Seldom, since a TCP socket that has been lent loses its short cuts. */
        ssize_t result = one_in(actor, 32) ? go_fd_wait(ctx, go_io_fd(io), POLLIN) : POLLIN;
        if (result > 0) result = go_read(ctx, io, bytes, size);
        go_ctx_release(ctx);
        if (result >= 0) return result;
        CHECK(ctx && result == -ETIMEDOUT);
    }
}

static void echo(struct actor *actor) {
    go_io io = *(go_io *)actor->scene;
    unsigned char bytes[8];
    for (ssize_t count; (count = read_some(actor, io, bytes, (size_t)between(actor, 1, sizeof bytes))) > 0;) {
        CHECK_EQ(go_write(NULL, io, bytes, (size_t)count, NULL), 0);
        step(actor);
    }
    CHECK_EQ(go_io_close(io), 0);
}

static void connect_by_unix(go_io *near, go_io *far) {
    int pair[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    CHECK(go_io_adopt(pair[0], near) == 0 && go_io_adopt(pair[1], far) == 0);
}

static void connect_by_tcp(go_io *near, go_io *far) {
    go_io listener;
    go_addr address;
    char text[GO_ADDR_TEXT_SIZE];
    CHECK_EQ(go_listen(NULL, "tcp", "127.0.0.1:0", &listener), 0);
    CHECK_EQ(go_local_addr(listener, &address), 0);
    CHECK_EQ(go_dial(NULL, "tcp", go_addr_text(&address, text), near), 0);
    CHECK_EQ(go_accept(NULL, listener, far), 0);
    CHECK_EQ(go_io_close(listener), 0);
}

void play_stream(struct actor *director) {
    go_io near, far;
    (one_in(director, 2) ? connect_by_tcp : connect_by_unix)(&near, &far);
    struct cast peer = {0};
    cast_add(director, &peer, 1, echo, &far);
    unsigned char sent = 0, expected = 0;
    for (int turn = 0; turn <= plan.effort / 4; turn++) {
        for (int count = between(director, 1, 4); count > 0; count--, sent++, step(director)) {
            CHECK_EQ(go_write(NULL, near, &sent, 1, NULL), 0);
        }
        for (unsigned char byte; expected != sent; expected++, step(director)) {
            CHECK_EQ(read_some(director, near, &byte, 1), 1);
            CHECK_EQ(byte, expected);
        }
    }
    CHECK_EQ(go_io_close(near), 0);
    cast_wait(&peer);
}
