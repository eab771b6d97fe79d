// Built-in tasks of examples. Each has a word tokenizer, in which numbers are ordered by value, and a layout.
// A row is as long as the context allows, and the vocabulary includes the markers.
#pragma once

#include <headlight/data/example_layout.h>

namespace headlight {

struct AlgorithmicOptions {
  Index vocabulary = 0;  // 0 for the task's default
  Index context = 0;     // likewise
};

// <bos> 7 2 9 <sep> → 2 7 9, with distinct numbers. By default 6 of 20.
Task sort_task(const AlgorithmicOptions& options = {});

// <bos> 7 2 7 9 <sep> → 9 7 2 7. By default 7 numbers below 20.
Task reverse_task(const AlgorithmicOptions& options = {});

// <bos> c 4 a 9 f 1 a <sep> → a 9, with distinct keys. By default 4 pairs, of 10 keys and 10 values. Accuracy
// counts the value. Without the key before it, a small model stalls at guessing among the row's values.
Task lookup_task(const AlgorithmicOptions& options = {});

struct ModularOptions {
  Index modulus = 53;             // the vocabulary has "=" too
  double validation_share = 0.5;  // of the pairs, picked at random and alike in every run
};

// 50 7 = → 4, the sum modulo the modulus. There is no BOS, so the context is 3.
Task modular_task(const ModularOptions& options = {});

}  // namespace headlight
