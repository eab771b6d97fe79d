#include "token_file.h"

void headlight::fuzz::read(std::string_view input) { read_token_file("tokens.npy", input); }
