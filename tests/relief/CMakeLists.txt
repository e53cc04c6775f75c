# The monitor's judgement of a server, on a scripted poller and clock.
runnext_add_tests(relief SOURCES judgement.c INTERNAL)
target_link_options(test_relief PRIVATE
  LINKER:--wrap=rn_poller_last_check,--wrap=rn_poller_is_unattended,--wrap=rn_poller_is_neglected)
