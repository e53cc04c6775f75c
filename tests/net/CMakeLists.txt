set(sources address.c batches.c close.c examples.c files.c process.c reader.c resolver.c soak.c sockets.c streams.c
  support.c watch.c)
if(TARGET example_tls)
  list(APPEND sources tls.c)
endif()

# The resolver's cases put a mock in front of getaddrinfo, so that no test can reach a name server.
runnext_add_tests(net SOURCES ${sources} LIBRARIES $<TARGET_NAME_IF_EXISTS:example_tls> PROCS 8)
target_link_options(test_net PRIVATE LINKER:--wrap=getaddrinfo)
target_compile_definitions(test_net PRIVATE CHAT="$<TARGET_FILE:chat>")
add_dependencies(test_net chat)
if(TARGET http)
  target_compile_definitions(test_net PRIVATE HTTP="$<TARGET_FILE:http>")
  add_dependencies(test_net http)
endif()

runnext_register_tests(net_one TARGET test_net PROCS 1 MATCH "^(batches|close|files|streams|tls|watch)[.]" LABELS net)
