/* Signals and child processes. */
#include "support.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

static pid_t start_shell(const char *script) {
    pid_t child;
    CHECK_EQ(
        posix_spawn(&child, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", (char *)script, NULL}, environ), 0);
    return child;
}

static int next_signal(go_signals channel) {
    int number;
    CHECK(go_recv(channel, &number));
    return number;
}

static bool has_action(int number, void (*handler)(int)) {
    struct sigaction action;
    CHECK_EQ(sigaction(number, NULL, &action), 0);
    return action.sa_handler == handler;
}

TEST(signals_reach_each_channel_that_asked) {
    signal(SIGUSR1, SIG_IGN);
    go_signals one = go_chan_make(go_signals, 4), both = go_chan_make(go_signals, 4);
    CHECK_EQ(go_signal_notify(one.tx, SIGUSR1), 0);
    CHECK_EQ(go_signal_notify(both.tx, SIGUSR1), 0);
    CHECK_EQ(go_signal_notify(both.tx, SIGUSR2), 0);
    for (int round = 0; round < 100; round++) {
        kill(getpid(), SIGUSR2);
        CHECK_EQ(next_signal(both), SIGUSR2);
        kill(getpid(), SIGUSR1);
        CHECK_EQ(next_signal(both), SIGUSR1);
        CHECK_EQ(next_signal(one), SIGUSR1);
    }
    go_signal_stop(both.tx);
    CHECK(has_action(SIGUSR2, SIG_DFL));
    kill(getpid(), SIGUSR1);
    CHECK_EQ(next_signal(one), SIGUSR1);
    go_signal_stop(one.tx);
    CHECK(has_action(SIGUSR1, SIG_IGN));
    CHECK_EQ(go_chan_len(both), 0);
    go_chan_release(one);
    go_chan_release(both);
}

static volatile sig_atomic_t handled;

static void note_handled(int number) { handled = number; }

TEST(a_signal_that_overlaps_the_end_of_its_watch_gets_the_old_action) {
    signal(SIGUSR1, note_handled);
    go_signals channel = go_chan_make(go_signals, 1);
    CHECK_EQ(go_signal_notify(channel.tx, SIGUSR1), 0);
    struct sigaction chosen; /* by the kernel, for a thread that is then held up */
    CHECK_EQ(sigaction(SIGUSR1, NULL, &chosen), 0);
    go_signal_stop(channel.tx);
    chosen.sa_handler(SIGUSR1);
    while (handled != SIGUSR1) settle();
    CHECK_EQ(go_chan_len(channel), 0);
    go_chan_release(channel);
}

TEST(some_signals_cannot_be_watched) {
    go_signals channel = go_chan_make(go_signals, 1);
    int refused[] = {0, -1, 65, SIGKILL, SIGSTOP, SIGSEGV, SIGURG};
    for (int i = 0; i < 7; i++) CHECK_EQ(go_signal_notify(channel.tx, refused[i]), -EINVAL);
    go_ctx *ctx;
    CHECK_EQ(go_ctx_with_signals(NULL, (int[]){SIGUSR1, SIGKILL}, 2, &ctx), -EINVAL);
    CHECK(has_action(SIGUSR1, SIG_DFL));
    go_chan_release(channel);
}

TEST(waiting_for_a_signal_is_no_deadlock) {
    go_ctx *ctx;
    CHECK_EQ(go_ctx_with_signals(NULL, (int[]){SIGUSR1, SIGTERM}, 2, &ctx), 0);
    pid_t child = start_shell("sleep 0.1; kill -TERM $PPID");
    go_recv(go_ctx_done(ctx), NULL);
    CHECK_EQ(go_ctx_err(ctx), -ECANCELED);
    go_ctx_release(ctx);
    CHECK_EQ(go_process_wait(NULL, child), 0);
}

TEST(a_signal_gets_its_action_back_only_after_its_echo) {
    go_ctx *ctx;
    CHECK_EQ(go_ctx_with_signals(NULL, (int[]){SIGTERM}, 1, &ctx), 0);
    go_defer(go_ctx_release, ctx);
    int64_t sent = go_now();
    CHECK_EQ(raise(SIGTERM), 0);
    go_recv(go_ctx_done(ctx), NULL);
    while (!has_action(SIGTERM, SIG_DFL)) settle();
    CHECK_GE(go_now() - sent, 500 * GO_MS);
}

FATAL_TEST(a_released_context_stops_watching, "deadlock") {
    go_ctx *ctx;
    CHECK_EQ(go_ctx_with_signals(NULL, (int[]){SIGUSR1}, 1, &ctx), 0);
    go_ctx_release(ctx);
    while (!has_action(SIGUSR1, SIG_DFL)) settle();
    go_recv((results){0}, NULL);
}

TEST(a_forked_child_does_not_swallow_signals) {
    go_signals channel = go_chan_make(go_signals, 1);
    CHECK_EQ(go_signal_notify(channel.tx, SIGTERM), 0);
    pid_t child = fork();
    if (child == 0) _exit(raise(SIGTERM));
    int status = go_process_wait(NULL, child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    CHECK_EQ(go_chan_len(channel), 0);
    go_chan_release(channel);
}

TEST(a_wait_for_a_child_can_be_abandoned_and_resumed) {
    tcp_pair(); /* opens the poller */
    int before = open_descriptors();
    pid_t child = start_shell("exec sleep 60");
    CHECK_EQ(go_process_wait(briefly(), child), -ETIMEDOUT);
    kill(child, SIGKILL);
    CHECK_EQ(WTERMSIG(go_process_wait(NULL, child)), SIGKILL);
    CHECK_EQ(go_process_wait(NULL, child), -ECHILD);
    CHECK_EQ(go_process_wait(NULL, -1), -EINVAL);
    CHECK_EQ(open_descriptors(), before);
}

static void run_child(int code, go_waitgroup *children) {
    char script[32];
    snprintf(script, sizeof script, "exit %d", code);
    int status = go_process_wait(NULL, start_shell(script));
    CHECK(status >= 0 && WIFEXITED(status));
    CHECK_EQ(WEXITSTATUS(status), code);
    go_wg_done(children);
}
GO_FUNC(run_child, int, go_waitgroup *);

TEST(each_waiter_gets_its_own_childs_status) {
    go_waitgroup children = {0};
    go_wg_add(&children, 30);
    for (int code = 0; code < 30; code++) go(run_child, code, &children);
    go_wg_wait(&children);
}

TEST(a_signal_that_came_before_the_stop_is_not_lost) {
    go_signals channel = go_chan_make(go_signals, 1);
    for (int round = 0; round < 20; round++) {
        CHECK_EQ(go_signal_notify(channel.tx, SIGUSR1), 0);
        CHECK_EQ(raise(SIGUSR1), 0);
        go_signal_stop(channel.tx);
        CHECK_EQ(go_chan_len(channel), 1);
        CHECK_EQ(next_signal(channel), SIGUSR1);
    }
    go_chan_release(channel);
}
