quotasim_library(quotasim_sim EXPORT sim SOURCES link.cpp network.cpp processes.cpp timeline.cpp USES recovery_io)

quotasim_test(sim_test SOURCES back_ends_test.cpp world_test.cpp USES quotasim_sim)
