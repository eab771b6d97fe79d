// sentence = phrase (preposition phrase){0,2} adverb verb "."
// phrase   = determiner adjective{0,2} noun
//
// Each noun has its own verb, and any noun may fill any phrase, so only the structure says which one is the
// subject. The adverb announces the verb: it is the one position that must fetch the subject.
#include <headlight/data/tasks.h>

#include <fmt/format.h>

namespace headlight {
namespace {

enum WordClass { start, full_stop, determiner, adjective, preposition, adverb, noun, verb };

struct Lexicon {
  std::vector<std::string> words;
  std::vector<Range> classes;  // the tokens of each WordClass

  void add(std::initializer_list<const char*> members) {
    const Index first = std::ssize(words);
    words.insert(words.end(), members.begin(), members.end());
    classes.push_back({first, std::ssize(words)});
  }
};

Lexicon make_lexicon() {
  Lexicon lexicon;
  lexicon.add({"<bos>"});
  lexicon.add({"."});
  lexicon.add({"the", "a", "this", "that"});
  lexicon.add({"big", "small", "young", "shy", "brown", "grey", "hungry", "sleepy"});
  lexicon.add({"near", "behind", "beside", "above", "below", "with"});
  lexicon.add({"often", "never", "always", "rarely"});
  lexicon.add({"dog", "cat", "cow", "duck", "lion", "wolf", "bee", "snake", "frog", "horse", "sheep", "pig",
               "mouse", "crow", "dove", "hen"});
  lexicon.add({"barks", "purrs", "moos", "quacks", "roars", "howls", "buzzes", "hisses", "croaks", "neighs",
               "bleats", "grunts", "squeaks", "caws", "coos", "clucks"});
  return lexicon;
}

constexpr Index longest_sentence = 3 * 4 + 2 + 3;
constexpr std::uint64_t parses_seed = 0x706172736573;

// Writes sentences until the row is full; what falls past its end is dropped.
class RowWriter {
 public:
  RowWriter(const Lexicon& lexicon, Random& random, std::span<Token> tokens,
            std::vector<Dependency>* dependencies)
      : lexicon_(lexicon), random_(random), tokens_(tokens), dependencies_(dependencies) {}

  // Returns the token after the row, which is the last position's target.
  Token fill() {
    put(start);
    while (length_ <= std::ssize(tokens_)) sentence();
    return following_;
  }

 private:
  Index choose(WordClass kind) {
    return random_.below(lexicon_.classes[kind].end - lexicon_.classes[kind].begin);
  }
  Index put(WordClass kind) { return put(kind, choose(kind)); }

  Index put(WordClass kind, Index member) {
    const auto token = static_cast<Token>(lexicon_.classes[kind].begin + member);
    if (length_ < std::ssize(tokens_)) tokens_[length_] = token;
    if (length_ == std::ssize(tokens_)) following_ = token;
    return length_++;
  }

  void link(Index head, Index dependent, const char* relation) {
    if (dependencies_ != nullptr && std::max(head, dependent) < std::ssize(tokens_)) {
      dependencies_->push_back({head, dependent, relation});
    }
  }

  Index phrase(Index which_noun) {
    const Index first = put(determiner);
    for (Index left = random_.below(3); left > 0; --left) put(adjective);
    const Index head = put(noun, which_noun);
    for (Index word = first; word < head; ++word) link(head, word, word == first ? "det" : "amod");
    return head;
  }

  void sentence() {
    const Index animal = choose(noun);
    const Index subject = phrase(animal);
    Index modified = subject;
    for (Index left = random_.below(3); left > 0; --left) {
      const Index marker = put(preposition);
      const Index object = phrase(choose(noun));
      link(object, marker, "case");
      link(modified, object, "nmod");
      modified = object;
    }
    const Index manner = put(adverb);
    const Index predicate = put(verb, animal);
    link(predicate, subject, "nsubj");
    link(predicate, manner, "advmod");
    link(predicate, put(full_stop), "punct");
  }

  const Lexicon& lexicon_;
  Random& random_;
  std::span<Token> tokens_;
  std::vector<Dependency>* dependencies_;
  Index length_ = 0;
  Token following_ = 0;
};

ParsedSequence draw_parse(const Lexicon& lexicon, Random random, Index context) {
  ParsedSequence parse{.tokens = std::vector<Token>(context)};
  RowWriter(lexicon, random, parse.tokens, &parse.dependencies).fill();
  // BOS is not a word, so word i is at position i + 1.
  for (Index position = 1; position < context; ++position) parse.words.push_back({position, position + 1});
  for (Dependency& dependency : parse.dependencies) {
    --dependency.head;
    --dependency.dependent;
  }
  return parse;
}

}  // namespace

Task grammar_task(const GrammarOptions& options) {
  if (options.context <= longest_sentence) {
    throw InputError(
        fmt::format("the grammar task needs a context of at least {} for its longest sentence, but got {}",
                    longest_sentence + 1, options.context));
  }
  const Lexicon lexicon = make_lexicon();
  TaskInfo info{.name = "grammar",
                .vocabulary = std::ssize(lexicon.words),
                .context = options.context,
                .bos = 0,
                .tokenizer = Tokenizer::words(lexicon.words)};
  for (Index i = 0; i < info.validation_rows; ++i) {
    info.parses.push_back(draw_parse(lexicon, Random(parses_seed).fork(i), options.context));
  }
  const auto draw = [lexicon](Random& random, Sequence row) {
    const Token following = RowWriter(lexicon, random, row.tokens, nullptr).fill();
    for (std::size_t i = 0; i < row.tokens.size(); ++i) {
      row.targets[i] = i + 1 < row.tokens.size() ? row.tokens[i + 1] : following;
      row.answerable[i] = row.targets[i] >= lexicon.classes[verb].begin;
    }
  };
  return {std::move(info), draw};
}

}  // namespace headlight
