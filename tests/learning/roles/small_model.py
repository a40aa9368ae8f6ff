"""Writes a very small chat model as the GGUF file that llama.cpp serves, without PyTorch."""

import json
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
Q8 = gguf.GGMLQuantizationType.Q8_0


def write_small_model(target):
    config = read_json("config.json")
    out = gguf.GGUFWriter(target, "llama")
    for add, key in (
        (out.add_context_length, "max_position_embeddings"),
        (out.add_block_count, "num_hidden_layers"),
        (out.add_head_count, "num_attention_heads"),
        (out.add_head_count_kv, "num_key_value_heads"),
        (out.add_embedding_length, "hidden_size"),
        (out.add_feed_forward_length, "intermediate_size"),
        (out.add_layer_norm_rms_eps, "rms_norm_eps"),
        (out.add_rope_freq_base, "rope_theta"),
        (out.add_bos_token_id, "bos_token_id"),
        (out.add_eos_token_id, "eos_token_id"),
    ):
        add(config[key])
    add_vocabulary(out)
    add_weights(out, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def download(name):
    # Files are fetched by name, because some mirrors of the hub cannot list a model's folder.
    return Path(hf_hub_download(MODEL, name)).read_bytes()


def read_json(name):
    return json.loads(download(name))


def add_vocabulary(out):
    tokenizer = read_json("tokenizer.json")
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    types = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = gguf.TokenType.CONTROL
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([by_id[number] for number in range(len(by_id))])
    out.add_token_types(types)
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def add_weights(out, config):
    name_map = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for source_name, tensor in safetensors.deserialize(download("model.safetensors")):
        name = name_map.get_name(source_name.removesuffix(".weight"))
        stored = np.frombuffer(tensor["data"], np.uint8)
        values = gguf.dequantize(stored, gguf.GGMLQuantizationType.BF16).reshape(tensor["shape"])
        if name.endswith(("attn_q", "attn_k")):
            # Rows that rotate together are half a head apart, and llama.cpp needs them adjacent.
            rows = np.arange(len(values)).reshape(-1, 2, head_size // 2)
            values = values[rows.transpose(0, 2, 1).ravel()]
        if values.ndim == 1:
            out.add_tensor(f"{name}.weight", values)
        else:
            out.add_tensor(f"{name}.weight", gguf.quantize(values, Q8), raw_dtype=Q8)
