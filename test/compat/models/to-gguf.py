"""Converts a small Llama or BERT model from safetensors to GGUF: to-gguf.py FOLDER FILE.

The publishers of the suite's models offer no GGUF, and llama.cpp's own converter needs PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Gives NumPy the type bfloat16.
import numpy as np
from safetensors.numpy import load_file

folder, target = Path(sys.argv[1]), sys.argv[2]
config, tokenizer, tokenizer_config = (
    json.loads((folder / f"{name}.json").read_text("utf-8")) for name in ("config", "tokenizer", "tokenizer_config")
)
vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer = gguf.GGUFWriter(target, config["model_type"])


def describe_llama() -> gguf.MODEL_ARCH:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer_config["chat_template"])
    return gguf.MODEL_ARCH.LLAMA


def describe_bert() -> gguf.MODEL_ARCH:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    # WordPiece marks the rest of a word. llama.cpp marks its start.
    writer.add_token_list([t if t in special else t[2:] if t.startswith("##") else f"\u2581{t}" for t in tokens])
    return gguf.MODEL_ARCH.BERT


def interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring pairs of a head, where Transformers rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


architecture = {"llama": describe_llama, "bert": describe_bert}[config["model_type"]]()
writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(config["num_attention_heads"])
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])

names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
for source, weights in load_file(folder / "model.safetensors").items():
    if source.startswith(("pooler.", "embeddings.position_ids")):
        continue
    if source.endswith("q_proj.weight"):
        weights = interleave(weights, config["num_attention_heads"])
    if source.endswith("k_proj.weight"):
        weights = interleave(weights, config["num_key_value_heads"])
    is_halved = weights.ndim == 2 and not source.startswith("embeddings.")
    name = names.get_name(source, try_suffixes=(".weight", ".bias"))
    writer.add_tensor(name, weights.astype(np.float16 if is_halved else np.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
