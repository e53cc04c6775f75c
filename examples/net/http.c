/* An HTTP/1.1 server with keep-alive and pipelining, on the llhttp parser. Try `curl 127.0.0.1:8080`.
 *
 *     http [ADDRESS]
 *
 * A stack costs only the pages that it has touched. The buffers are small and the usual path avoids printf,
 * so that an idle connection holds one page. */
#include "server.h"

#include <llhttp.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>

#define IDLE_LIMIT (60 * GO_S)
#define REQUEST_LIMIT (10 * GO_S) /* from a request's first byte to its response's last */

enum { LARGEST_REQUEST = 1 << 20, DATE_SIZE = sizeof "Thu, 01 Jan 1970 00:00:00 GMT" };

typedef struct {
    go_io connection;
    llhttp_t parser;
    const char *unparsed, *end; /* in the buffer */
    size_t target_length;
    char target[64]; /* its beginning */
    char buffer[1024];
} client;

typedef struct {
    const char *status;  /* such as "200 OK" */
    const char *headers; /* any further ones, each with its CR LF */
    const char *body;
} response;

static response route(const client *self) {
    size_t path_length = strcspn(self->target, "?");
    if (self->parser.method != HTTP_GET && self->parser.method != HTTP_HEAD) {
        return (response){"405 Method Not Allowed", "Allow: GET, HEAD\r\n", "Method not allowed\n"};
    }
    if (path_length == 1 && self->target[0] == '/') return (response){"200 OK", "", "Hello, world!\n"};
    return (response){"404 Not Found", "", "Not found\n"};
}

/* The parser hands the target over in as many pieces as it arrived in. */
static int on_target(llhttp_t *parser, const char *piece, size_t length) {
    client *self = parser->data;
    size_t room = sizeof self->target - 1 - self->target_length;
    if (length > room) length = room;
    memcpy(self->target + self->target_length, piece, length);
    self->target_length += length;
    self->target[self->target_length] = '\0';
    return HPE_OK;
}

static int on_complete(llhttp_t *parser) {
    (void)parser;
    return HPE_PAUSED;
}

static const llhttp_settings_t callbacks = {.on_url = on_target, .on_message_complete = on_complete};

static bool receive(go_ctx *ctx, client *self) {
    if (self->unparsed != self->end) return true;
    ssize_t length = go_read(ctx, self->connection, self->buffer, sizeof self->buffer);
    self->unparsed = self->buffer;
    self->end = self->buffer + (length > 0 ? length : 0);
    return length > 0;
}

static char *append_date(char *end) {
    static go_mutex mutex;
    static time_t formatted;
    static char date[DATE_SIZE];
    time_t now = time(NULL);
    go_mutex_lock(&mutex);
    if (now != formatted) strftime(date, sizeof date, "%a, %d %b %Y %T GMT", gmtime_r(&now, &(struct tm){0}));
    formatted = now;
    end = stpcpy(end, date);
    go_mutex_unlock(&mutex);
    return end;
}

static char *append_number(char *end, size_t number) {
    if (number >= 10) end = append_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

static bool respond(go_ctx *ctx, client *self, response reply, bool keep_alive) {
    char head[192], *end = head;
    size_t body_length = strlen(reply.body);
    end = stpcpy(stpcpy(end, "HTTP/1.1 "), reply.status);
    end = append_date(stpcpy(end, "\r\nDate: "));
    end = append_number(stpcpy(end, "\r\nContent-Type: text/plain\r\nContent-Length: "), body_length);
    if (!keep_alive) end = stpcpy(end, "\r\nConnection: close");
    if (keep_alive && self->parser.http_minor == 0) end = stpcpy(end, "\r\nConnection: keep-alive");
    end = stpcpy(end, "\r\n");
    struct iovec pieces[] = {{head, (size_t)(end - head)},
                             {(char *)reply.headers, strlen(reply.headers)},
                             {"\r\n", 2},
                             {(char *)reply.body, self->parser.method == HTTP_HEAD ? 0 : body_length}};
    if (go_writev(ctx, self->connection, pieces, 4, NULL) != 0) return false;
    if (keep_alive) return true;

    /* Closing with input unread would reset the connection, and the client might lose the response. */
    go_close_write(self->connection);
    while (go_read(ctx, self->connection, self->buffer, sizeof self->buffer) > 0) {
    }
    return false;
}

/* Reads one request. The response has no status if the connection ended or timed out first. */
static response consider(go_ctx *ctx, client *self, bool *keep_alive) {
    llhttp_init(&self->parser, HTTP_REQUEST, &callbacks);
    self->parser.data = self;
    self->target_length = 0;
    for (ptrdiff_t size = 0; receive(ctx, self);) {
        const char *start = self->unparsed;
        llhttp_errno_t outcome = llhttp_execute(&self->parser, start, (size_t)(self->end - start));
        if (outcome != HPE_OK && outcome != HPE_PAUSED)
            return (response){"400 Bad Request", "", "Bad request\n"};
        self->unparsed = outcome == HPE_PAUSED ? llhttp_get_error_pos(&self->parser) : self->end;
        size += self->unparsed - start;
        if (size > LARGEST_REQUEST) return (response){"413 Content Too Large", "", "Over 1 MiB\n"};
        if (outcome == HPE_PAUSED) {
            *keep_alive = llhttp_should_keep_alive(&self->parser);
            return route(self);
        }
    }
    return (response){0};
}

/* Returns whether the connection goes on. */
static bool exchange(go_ctx *stopping, client *self) {
    go_ctx *ctx = go_ctx_with_timeout(NULL, REQUEST_LIMIT); /* a shutdown lets it finish */
    go_defer(go_ctx_release, ctx);
    bool keep_alive = false;
    response reply = consider(ctx, self, &keep_alive);
    return reply.status && respond(ctx, self, reply, keep_alive && !go_ctx_err(stopping));
}

static bool await_request(go_ctx *stopping, client *self) {
    go_ctx *ctx = go_ctx_with_timeout(stopping, IDLE_LIMIT);
    go_defer(go_ctx_release, ctx);
    return receive(ctx, self);
}

static void converse(go_ctx *stopping, go_io connection) {
    go_stack_private(); /* it lends no local, so an idle connection need not keep whole pages */
    client self = {.connection = connection};
    while (await_request(stopping, &self) && exchange(stopping, &self)) {
    }
}

static int app(int argc, char **argv) {
    run_server(argc > 1 ? argv[1] : "127.0.0.1:8080", converse);
    return 0;
}

int main(int argc, char **argv) { return go_main(app, argc, argv); }
