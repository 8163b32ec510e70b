"""Converts SmolLM3's weights to GGUF, which Ollama's own converter cannot: convert_smollm3.py FOLDER FILE"""

import json
import re
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
from safetensors import safe_open

# GGUF's keys, and what config.json calls them.
SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    plain = tokenizer["model"]["vocab"]
    added = sorted(tokenizer["added_tokens"], key=lambda token: token["id"])
    kinds = [gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED for token in added]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(sorted(plain, key=plain.get) + [token["content"] for token in added])
    writer.add_token_types([gguf.TokenType.NORMAL] * len(plain) + kinds)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token = {"bos": False}
    # Without its own template, llama-server would use plain ChatML. Only Transformers knows the `generation` tag.
    template = (folder / "chat_template.jinja").read_text(encoding="utf-8")
    special.chat_template = re.sub(r"{% (end)?generation %}", "", template)
    special.add_to_gguf(writer)


def interleaved(rows: np.ndarray, head_size: int) -> np.ndarray:
    """Puts each pair of rows that is rotated together side by side, as llama.cpp expects."""
    in_head = np.arange(head_size).reshape(2, -1).T.ravel()
    return rows[(np.arange(0, len(rows), head_size)[:, None] + in_head).ravel()]


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = gguf.GGUFWriter(output, "smollm3")
    for key, name in SIZES.items():
        writer.add_uint32(f"smollm3.{key}", config[name])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, folder)

    renaming = gguf.TensorNameMap(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for part in sorted(folder.glob("*.safetensors")):
        with safe_open(part, "numpy") as tensors:
            for name in tensors.keys():
                tensor = tensors.get_tensor(name)
                if name.endswith(("q_proj.weight", "k_proj.weight")):
                    tensor = interleaved(tensor, head_size)
                precision = np.float32 if tensor.ndim == 1 else np.float16
                writer.add_tensor(renaming.get_name(name, [".weight"]), tensor.astype(precision))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
