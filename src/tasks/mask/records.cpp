#include "tasks/mask/records.h"

#include <map>

namespace kinetok::masks {
namespace {

/// `field` gives the text for a name. What it gives is not searched for more fields.
std::string filled_template(std::string_view text, const std::function<std::string(std::string_view)>& field) {
  std::string result;
  while (true) {
    const size_t open = text.find('{');
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) return concat(result, text);
    result += concat(text.substr(0, open), field(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
  }
}

}  // namespace

void check_templates(const RecordOptions& options) {
  for (const std::string& text : {options.prefix, options.suffix}) {
    filled_template(text, [&](std::string_view name) {
      if (name != "tokens" && name != "category" && name != "sentence") {
        fail_usage("the template ", quote(text), " has the field ", quote(name),
                   "; expected {category}, {sentence} or {tokens}");
      }
      return "";
    });
  }
}

std::string record_lines(const Sample& sample, const std::string& tokens, const RecordOptions& options) {
  std::string prefix = options.prefix;
  if (prefix.empty()) prefix = sample.category.empty() ? "segment object" : "segment {category}";
  if (options.prefix.empty() && !sample.sentences.empty()) prefix = "{sentence}";
  const bool by_sentence =
      !sample.sentences.empty() && (prefix + options.suffix).find("{sentence}") != std::string::npos;

  std::string lines;
  for (const std::string& sentence : by_sentence ? sample.sentences : std::vector<std::string>{""}) {
    const auto field = [&](std::string_view name) {
      const std::string& value = name == "tokens" ? tokens : (name == "category" ? sample.category : sentence);
      if (value.empty()) fail(sample.place, ": it has no ", name, ", which the template asks for");
      return value;
    };
    Json record{{"image", sample.image},
                {"prefix", filled_template(prefix, field)},
                {"suffix", filled_template(options.suffix, field)}};
    if (sample.value) record["instance"] = *sample.value;
    lines += json_text(record) + "\n";
  }
  return lines;
}

}  // namespace kinetok::masks
