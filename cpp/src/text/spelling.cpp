#include "text/spelling.hpp"

#include <cmath>
#include <cstdio>
#include <locale>
#include <sstream>
#include <stdexcept>

namespace termwise {
namespace {

bool is_utf8(const std::string& text) {
  constexpr unsigned kLeastCode[] = {0, 0x80, 0x800, 0x10000};  // for each number of further bytes
  for (std::size_t at = 0; at < text.size();) {
    const unsigned char lead = text[at++];
    if (lead < 0x80) continue;
    if (lead < 0xc0 || lead >= 0xf8) return false;
    const int further = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    unsigned code = lead & (0x3f >> further);
    for (int i = 0; i < further; ++i, ++at) {
      if (at == text.size() || (text[at] & 0xc0) != 0x80) return false;
      code = code << 6 | (text[at] & 0x3f);
    }
    if (code < kLeastCode[further] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

}  // namespace

// Streams serve here, as std::to_chars for doubles needs a recent macOS.
std::string number_text(double value, int digits) {
  if (!std::isfinite(value)) throw std::invalid_argument("the equation holds a constant that is not finite");
  for (int precision = digits > 0 ? digits : 15;; ++precision) {
    std::stringstream text;
    text.imbue(std::locale::classic());
    text.precision(precision);
    text << value + 0.0;  // without the sign of a zero
    double read = 0;
    if (digits > 0 || precision == 17 || (text >> read && read == value)) return text.str();
  }
}

std::string quoted_text(const std::string& text, char mark, Syntax syntax) {
  if (!is_utf8(text)) throw std::invalid_argument("a name or a label is not valid UTF-8");
  std::string result(1, mark);
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f) {
      char escape[8];
      std::snprintf(escape, sizeof escape, syntax == Syntax::json ? "\\u%04x" : "\\u{%x}", byte);
      result += escape;
      continue;
    }
    if (byte == mark || byte == '\\') result += '\\';
    result += static_cast<char>(byte);
  }
  return result + mark;
}

}  // namespace termwise
