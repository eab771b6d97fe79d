// Byte-level BPE, in the order of the `tokenizers` package: added tokens, normalizer, splitters, merges.
#include <headlight/autograd/host.h>
#include <headlight/data/detail/tokenizer_model.h>
#include <headlight/data/detail/utf8.h>

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <queue>

namespace headlight::detail {
namespace {

constexpr std::size_t max_cached_pieces = 1 << 17;
constexpr std::size_t max_cached_bytes = 64;

struct Symbol {
  Token token;
  Range bytes;  // within its piece
};

std::string_view part(std::string_view text, Range range) {
  return text.substr(range.begin, range.end - range.begin);
}

// A byte that the vocabulary lacks becomes the unknown token, or is left out if there is none.
std::vector<Symbol> byte_symbols(const TokenizerModel& model, std::string_view piece) {
  std::vector<Symbol> symbols;
  bool after_unknown = false;
  for (Index i = 0; i < std::ssize(piece); ++i) {
    const Token token = model.byte_tokens[static_cast<unsigned char>(piece[i])];
    if (token != no_token) {
      symbols.push_back({token, {i, i + 1}});
    } else if (model.unknown != no_token && model.fuses_unknown && after_unknown) {
      symbols.back().bytes.end = i + 1;
    } else if (model.unknown != no_token) {
      symbols.push_back({model.unknown, {i, i + 1}});
    }
    after_unknown = token == no_token;
  }
  return symbols;
}

// Merges the pair of lowest rank, leftmost first, until none is left. The heap keeps a long piece cheap.
std::vector<Symbol> merge_piece(const TokenizerModel& model, const std::string& piece) {
  if (const Token whole = model.prefers_whole_pieces ? model.find(piece) : no_token; whole != no_token) {
    return {{whole, {0, std::ssize(piece)}}};
  }
  std::vector<Symbol> symbols = byte_symbols(model, piece);
  const Index count = std::ssize(symbols);
  std::vector<Index> previous(count);
  std::vector<Index> next(count);
  for (Index i = 0; i < count; ++i) {
    previous[i] = i - 1;
    next[i] = i + 1;
  }
  const auto merge_at = [&](Index left) -> const Merge* {
    if (left < 0 || next[left] == count || symbols[left].token == no_token) return nullptr;
    const auto found = model.merges.find(pair_key(symbols[left].token, symbols[next[left]].token));
    return found == model.merges.end() ? nullptr : &found->second;
  };
  using Candidate = std::pair<std::int32_t, Index>;  // rank, left symbol
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](Index left) {
    if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };

  for (Index i = 0; i < count; ++i) offer(i);
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // one of the two has merged since
    const Index right = next[left];
    symbols[left] = {merge->result, {symbols[left].bytes.begin, symbols[right].bytes.end}};
    symbols[right].token = no_token;
    next[left] = next[right];
    if (next[left] < count) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  std::erase_if(symbols, [](const Symbol& symbol) { return symbol.token == no_token; });
  return symbols;
}

std::string normalize(std::string_view text, NormalForm form) {
  const int composition =
      form == NormalForm::nfc || form == NormalForm::nfkc ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE;
  const int compatibility = form == NormalForm::nfkc || form == NormalForm::nfkd ? UTF8PROC_COMPAT : 0;
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | composition | compatibility));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  if (size < 0) throw std::bad_alloc();  // valid text leaves no other cause
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(size)};
}

// Normalized text that knows where its bytes came from.
class NormalizedText {
 public:
  // Nothing combines with an ASCII character after it, so each stretch up to one is normalized alone.
  NormalizedText(std::string_view source, const std::vector<NormalForm>& forms) {
    for (Index begin = 0, end = 0; begin < std::ssize(source); begin = end) {
      for (++end; end < std::ssize(source) && (source[end] & 0x80) != 0;) ++end;
      const std::string_view original = part(source, {begin, end});
      if (original.size() == 1) {
        text_ += original;
        continue;
      }
      std::string stretch(original);
      for (const NormalForm form : forms) stretch = normalize(stretch, form);
      const Index kept = stretch[0] == original[0] && (original[0] & 0x80) == 0 ? 1 : 0;
      const Index at = std::ssize(text_);
      if (stretch != original)
        changes_.push_back({{at + kept, at + std::ssize(stretch)}, {begin + kept, end}});
      text_ += stretch;
    }
  }

  const std::string& text() const { return text_; }
  Range in_source(Range range) const {
    const Index begin = source_of(range.begin).begin;
    return {begin, range.end > range.begin ? source_of(range.end - 1).end : begin};
  }

 private:
  struct Change {
    Range normalized;
    Range source;
  };

  Range source_of(Index byte) const {
    const auto after = std::partition_point(changes_.begin(), changes_.end(), [&](const Change& change) {
      return change.normalized.begin <= byte;
    });
    if (after != changes_.begin()) {
      const Change& change = after[-1];
      if (byte < change.normalized.end) return change.source;
      byte += change.source.end - change.normalized.end;
    }
    return {byte, byte + 1};
  }

  std::string text_;
  std::vector<Change> changes_;
};

bool is_word_character(std::string_view character) {
  // What \w is to the Rust library that `tokenizers` tests this with.
  static const Pattern word(R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}])",
                            Pattern::Syntax::oniguruma, "single_word");
  bool found = false;
  word.split(character, false, [&](Range /*match*/) { found = true; });
  return found;
}

bool touches_word(std::string_view text, Range match) {
  const std::string_view after = text.substr(match.end);
  return is_word_character(last_character(text.substr(0, match.begin))) ||
         (!after.empty() && is_word_character(after.substr(0, first_character(after).size)));
}

// Widens an added token's match over the white space that it strips, but not back past `earliest`.
Range with_stripped_space(std::string_view text, Range match, Index earliest, const AddedToken& added) {
  while (added.strips_left && match.begin > earliest) {
    const std::string_view character = last_character(text.substr(0, match.begin));
    if (!is_white_space(first_character(character).code)) break;
    match.begin -= std::ssize(character);
  }
  while (added.strips_right && match.end < std::ssize(text)) {
    const Character character = first_character(text.substr(match.end));
    if (!is_white_space(character.code)) break;
    match.end += static_cast<Index>(character.size);
  }
  return match;
}

class SymbolCache {
 public:
  // Valid until the next call.
  template <class Compute>
  const std::vector<Symbol>& get(std::string_view text, const Compute& compute) {
    std::string key(text);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (text.size() > max_cached_bytes || known_.size() == max_cached_pieces) return latest_ = compute();
    return known_.emplace(std::move(key), compute()).first->second;
  }

 private:
  std::unordered_map<std::string, std::vector<Symbol>> known_;
  std::vector<Symbol> latest_;
};

// The bytes up to the first space or newline that follows a visible ASCII character. GPT-2's pattern neither
// matches nor looks across such a place, so what it does with this word depends on nothing else.
Index first_word_size(std::string_view text) {
  const auto end = std::adjacent_find(text.begin(), text.end(), [](char last, char next) {
    return (next == ' ' || next == '\n') && last > ' ' && last <= '~';
  });
  return end == text.end() ? std::ssize(text) : end - text.begin() + 1;
}

// In every step `base` is the offset of `text` within the whole.
class Encoder {
 public:
  Encoder(const TokenizerModel& model, bool with_offsets, Index bytes)
      : model_(model), with_offsets_(with_offsets), work_("tokenizing", bytes) {}

  Encoding encode(std::string_view text) && {
    find_added(text, 0, false);
    return std::move(encoding_);
  }

 private:
  void emit(Token token, Index begin, Index end) {
    encoding_.tokens.push_back(token);
    if (with_offsets_) encoding_.offsets.push_back({begin, end});
    if (encoding_.tokens.size() % tokens_between_advances == 0) work_.advance(end - work_.done());
  }

  void emit(const std::vector<Symbol>& symbols, Index base) {
    for (const Symbol& symbol : symbols)
      emit(symbol.token, base + symbol.bytes.begin, base + symbol.bytes.end);
  }

  void find_added(std::string_view text, Index base, bool normalized) {
    Index done = 0;
    const auto pass_on = [&](Index end) {
      if (end == done) return;
      if (normalized) return split(part(text, {done, end}), base + done, 0);
      normalize_and_continue(part(text, {done, end}), base + done);
    };
    for (Index at = 0; at < std::ssize(text); at = std::max(at + 1, done)) {
      for (const AddedToken& added : model_.added[static_cast<unsigned char>(text[at])]) {
        if (added.normalized != normalized || !text.substr(at).starts_with(added.text)) continue;
        const Range found{at, at + std::ssize(added.text)};
        if (added.is_split || (added.single_word && touches_word(text, found))) {
          at = found.end - 1;  // no shorter token gets a turn inside it
          break;
        }
        const Range match = with_stripped_space(text, found, done, added);
        pass_on(match.begin);
        emit(added.token, base + match.begin, base + match.end);
        done = match.end;
        break;
      }
    }
    pass_on(std::ssize(text));
  }

  void normalize_and_continue(std::string_view text, Index base) {
    if (model_.normal_forms.empty()) return find_added(text, base, true);
    const NormalizedText normalized(text, model_.normal_forms);
    const std::size_t first = encoding_.offsets.size();
    find_added(normalized.text(), 0, true);
    Index end = 0;  // an added space is empty, and must not end before the token that it follows
    for (Range& offsets : std::span(encoding_.offsets).subspan(first)) {
      const Range source = normalized.in_source(offsets);
      end = std::max(end, source.end);
      offsets = {base + source.begin, base + end};
    }
  }

  void split(std::string_view text, Index base, std::size_t level) {
    if (level == model_.splitters.size()) return emit(merged(text), base);
    const Splitter& splitter = model_.splitters[level];
    if (splitter.adds_space && !text.starts_with(' ')) {
      const std::size_t first = encoding_.offsets.size();
      split(" " + std::string(text), base - 1, level);
      if (first < encoding_.offsets.size())
        encoding_.offsets[first].begin = base;  // the space is from nowhere
    } else if (splitter.is_gpt2) {
      split_words(*splitter.pattern, text, base);
    } else if (splitter.pattern) {
      splitter.pattern->split(text, splitter.keeps_gaps,
                              [&](Range piece) { split(part(text, piece), base + piece.begin, level + 1); });
    } else {
      split(text, base, level + 1);
    }
  }

  // Matching takes most of the time, and a word that has been seen before needs none.
  void split_words(const Pattern& pattern, std::string_view text, Index base) {
    for (Index at = 0; at < std::ssize(text);) {
      const std::string_view word = text.substr(at, first_word_size(text.substr(at)));
      if (word.size() > max_cached_bytes) {
        pattern.split(word, true,
                      [&](Range piece) { emit(merged(part(word, piece)), base + at + piece.begin); });
      } else {
        emit(words_.get(word, [&] { return word_symbols(pattern, word); }), base + at);
      }
      at += std::ssize(word);
    }
  }

  std::vector<Symbol> word_symbols(const Pattern& pattern, std::string_view word) {
    std::vector<Symbol> symbols;
    pattern.split(word, true, [&](Range piece) {
      for (const auto& [token, bytes] : merged(part(word, piece)))
        symbols.push_back({token, {piece.begin + bytes.begin, piece.begin + bytes.end}});
    });
    return symbols;
  }

  const std::vector<Symbol>& merged(std::string_view piece) {
    return pieces_.get(piece, [&] { return merge_piece(model_, std::string(piece)); });
  }

  const TokenizerModel& model_;
  bool with_offsets_;
  Work work_;
  Encoding encoding_;
  SymbolCache pieces_;
  SymbolCache words_;
};

}  // namespace

Encoding encode_bpe(const TokenizerModel& model, std::string_view text, bool with_offsets) {
  return Encoder(model, with_offsets, std::ssize(text)).encode(text);
}

}  // namespace headlight::detail
