"""Writes GPT-2's weights for llama_peer.py, in f32 and without a tokenizer: write_gguf.py FOLDER FILE."""

import json
import sys
from pathlib import Path

import gguf
from safetensors.numpy import load_file


def main(folder: Path, path: str) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_tokenizer_model("no_vocab")

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, weight in load_file(folder / "model.safetensors").items():
        if name.endswith(".attn.bias"):  # the causal mask
            continue
        stored = weight.T.copy() if ".c_" in name else weight  # GPT-2's projections are [in, out]
        writer.add_tensor(names.get_name("transformer." + name, try_suffixes=(".weight", ".bias")), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
