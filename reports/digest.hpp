#pragma once

#include "reports/wording.hpp"

namespace quotasim::reports {

/// Any report as a flat list of cases, which is all that JUnit and Markdown can show.
struct Digest {
  /// A fix or a known failure is `noteworthy`.
  enum class Standing : std::uint8_t { fine, noteworthy, skipped, unjudged, broken };

  struct Case {
    std::string name;
    std::string title;
    Standing standing = Standing::fine;
    /// Its outcome or change, in a few words.
    std::string label;
    Explanation explanation;
    std::string output;
  };

  /// The command, and what it judged.
  std::string heading;
  std::string summary;
  /// Such as each side's commit.
  std::vector<std::string> facts;
  std::vector<Case> cases;
};

Digest digest_of(const RunReport& report);
Digest digest_of(const CompareReport& report);
Digest digest_of(const CampaignReport& report);

/// Its lines, each made printable.
std::string plain_text(const Explanation& explanation);

}  // namespace quotasim::reports
