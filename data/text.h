// Users' text: decoding it, and showing it safely.
#pragma once

#include <string>
#include <string_view>

namespace headlight {

// The clean UTF-8 of a text file's bytes: no byte-order mark, every line ending in \n, UTF-16 converted.
// Any other `encoding` must be named, as iconv names it; a byte-order mark overrules that. Bytes that don't
// fit are an InputError that names `source` and the line.
std::string decode_text(std::string bytes, const std::string& source, const std::string& encoding = "");

bool is_utf8(std::string_view text);

// Replaces each stretch of bytes that is not UTF-8 with U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// Text that is safe on a terminal or in a log line. Control characters, direction overrides and stray bytes
// become escapes such as \n, \x1b and \u202e; everything else is kept.
std::string printable(std::string_view text);

// printable(), in double quotes and cut to `max_characters`: for naming a piece of input in a message.
std::string excerpt(std::string_view text, std::size_t max_characters = 60);

}  // namespace headlight
