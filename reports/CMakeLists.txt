quotasim_library(quotasim_reports
  SOURCES campaign.cpp json_report.cpp result.cpp terminal.cpp text.cpp
  USES quotasim_history nlohmann_json::nlohmann_json)

quotasim_test(reports_test SOURCES reports_test.cpp USES quotasim_reports)
