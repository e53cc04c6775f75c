find_package(SQLite3 QUIET)
runnext_optional(SQLite3_FOUND "the SQLite test" libsqlite3-dev)

# These are the cases that keep a core busy for a second.
set(long "^(sqlite[.]|preemption[.]many_long_jobs|blocking[.]threads_retire)")

runnext_add_tests(threads SOURCES blocking.c fairness.c identity.c preemption.c process.c signals.c
  LIBRARIES test_common m ${CMAKE_DL_LIBS} PROCS 1)
runnext_register_tests(threads_parallel TARGET test_threads MATCH "^(fairness[.]beside|identity|signals)"
  LABELS threads PROCS 3)
runnext_register_tests(threads_one_arena TARGET test_threads MATCH "hogs_that_hold_locks" LABELS threads PROCS 1 2
  ENVIRONMENT MALLOC_ARENA_MAX=1)
runnext_register_tests(threads_without_membarrier TARGET test_threads EXCLUDE "${long}|^process[.]"
  LABELS threads PROCS 2 ENVIRONMENT RUNNEXT_DISABLE=membarrier)

runnext_add_tests(threads_own SOURCES thread_stacks.c LIBRARIES test_common LABELS threads PROCS 2)
add_dependencies(test_threads test_threads_own)

# Only an optimiser keeps the address of errno across a call.
set_source_files_properties(identity.c PROPERTIES COMPILE_OPTIONS -O2)

if(SQLite3_FOUND)
  target_sources(test_threads PRIVATE sqlite.c)
  target_link_libraries(test_threads PRIVATE SQLite::SQLite3)
endif()

foreach(kind static shared)
  add_library(test_plugin_${kind} MODULE plugin.c)
  target_link_libraries(test_plugin_${kind} PRIVATE runnext::${kind})
  add_dependencies(test_threads test_plugin_${kind})
  string(TOUPPER ${kind} name)
  set_property(SOURCE process.c APPEND PROPERTY COMPILE_DEFINITIONS
    ${name}_PLUGIN="$<TARGET_FILE:test_plugin_${kind}>")
endforeach()
