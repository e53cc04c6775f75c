/* The stacks of the runtime's threads. This program is apart because of its large thread-local. */
#include "common.h"

#include <string.h>

static _Thread_local char scratch[1 << 20];
static atomic_int destroyed;
static pthread_key_t key;

/* Runs on the thread's own stack, after the runtime has finished with the thread. */
static void destroy_slowly(void *value) {
    volatile char frame[100 << 10]; /* more than a goroutine has here, and within musl's default */
    for (size_t i = 0; i < sizeof frame; i++) frame[i] = (char)i;
    usleep(1000);
    for (size_t i = 0; i < sizeof frame; i++) CHECK_EQ(frame[i], (char)i);
    CHECK(value == scratch && scratch[0] == 1 && scratch[sizeof scratch - 1] == 1);
    destroyed++;
}

static void end_with_the_thread(int index) {
    (void)index;
    go_lock_thread();
    if (gettid() == getpid()) { /* that one never ends */
        destroyed++;
        return;
    }
    memset(scratch, 1, sizeof scratch);
    CHECK_EQ(pthread_setspecific(key, scratch), 0);
}

static void end_threads(int count) {
    CHECK_EQ(pthread_key_create(&key, destroy_slowly), 0);
    for (int i = 0; i < count; i++) run_all(1, end_with_the_thread);
    EVENTUALLY(destroyed == count);
}

THREAD_TEST(hold_large_thread_locals_and_outlast_their_destructors) {
    setenv("RUNNEXT_STACK_SIZE", "64K", 1);
    end_threads(50);
}

TEST(give_their_memory_back) {
    long before = status_field("VmRSS");
    end_threads(200);
    WITHIN_TEN_SECONDS(status_field("VmRSS") < before + (20 << 10)); /* KiB; a tenth of what they touched */
}
