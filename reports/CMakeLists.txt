quotasim_library(quotasim_reports
  SOURCES campaign.cpp digest.cpp html.cpp json_report.cpp junit.cpp markdown.cpp result.cpp terminal.cpp text.cpp
          timeline.cpp wording.cpp
  USES quotasim_history nlohmann_json::nlohmann_json OpenSSL::Crypto pugixml::pugixml ZLIB::ZLIB)
quotasim_embed(quotasim_reports page_files.inc page FILES diagram.js dom.js page.css page.html page.js wire.js)

quotasim_test(reports_test SOURCES reports_test.cpp USES quotasim_reports)
