"""Makes sentence embeddings with an ONNX model such as all-MiniLM-L6-v2."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..core.errors import UsageError
from .arrays import Array, unit

_TOKENS = 128
_BATCH = 32


@cache
def model_files(model: str) -> tuple[str, str]:
    """Returns the tokenizer and the network, from a folder or else the hub."""
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise UsageError(
            "semantic=true needs the extra `semantic`; run `pip install '.[semantic]'` in the clone"
        )
    folder = Path(model).expanduser()
    if folder.is_dir() or model.startswith(("/", ".", "~")):
        network = next((p for p in (folder / "onnx/model.onnx", folder / "model.onnx") if p.is_file()), None)
        if not (network and (folder / "tokenizer.json").is_file()):
            raise UsageError(
                f"{model} is not a folder with tokenizer.json, and model.onnx or onnx/model.onnx"
            )
        return str(folder / "tokenizer.json"), str(network)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetched(name: str) -> str:
        cached = try_to_load_from_cache(model, name)  # A fish that has the model then asks nobody.
        return cached if isinstance(cached, str) else str(hf_hub_download(model, name))

    try:
        return fetched("tokenizer.json"), fetched("onnx/model.onnx")
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"cannot get {model} from the hub ({reason}); name a folder with --var model="
        ) from None


class Embedder:
    def __init__(self, model: str, tokens: int = _TOKENS) -> None:
        tokenizer_file, network = model_files(model)
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
        tokenizer.padding = tokenizers.Padding()
        tokenizer.truncation = tokenizers.Truncation(max_length=tokens)
        self._tokenizer = tokenizer.compile()

    def embed(self, texts: Sequence[str]) -> Array:
        """Returns a unit vector for each text, of which there is at least one."""
        # Texts of like length need less padding.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        batches = [
            [texts[i] for i in order[start : start + _BATCH]] for start in range(0, len(order), _BATCH)
        ]
        return np.vstack([self._embed(batch) for batch in batches])[np.argsort(order)]

    def _embed(self, texts: list[str]) -> Array:
        encoded = self._tokenizer.encode_batch(texts)
        mask = np.array([text.attention_mask for text in encoded], np.int64)
        offered = {
            "input_ids": np.array([text.ids for text in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        tokens = self._session.run(
            None, {part.name: offered[part.name] for part in self._session.get_inputs()}
        )[0]
        return unit((tokens * mask[:, :, None].astype(np.float32)).sum(axis=1))


embedder = cache(Embedder)
