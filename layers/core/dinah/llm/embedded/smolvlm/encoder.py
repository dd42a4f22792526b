"""Turns a picture into the vectors that stand for it in a prompt: SigLIP, pixel shuffle, connector."""

from typing import Any

import numpy as np
from PIL import Image

from dinah.core.clock import Deadline
from dinah.core.errors import ModelError, ModelFailure
from dinah.llm.embedded.smolvlm.layers import Weights, attend, gelu, split_heads
from dinah.llm.embedded.weights import Tensor


class PictureEncoder:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        vision = config["vision_config"]
        self._siglip = weights.under("model.vision_model")
        self._connector = weights.under("model.connector.modality_projection")
        self._side: int = vision["image_size"]
        self._patch: int = vision["patch_size"]
        self._shuffle: int = config["scale_factor"]
        # A config may leave out what equals Idefics3's default.
        self._depth: int = vision.get("num_hidden_layers", 12)
        self._heads: int = vision.get("num_attention_heads", 16)
        self._epsilon: float = vision.get("layer_norm_eps", 1e-6)

    def encode(self, picture: Image.Image, deadline: Deadline) -> Tensor:
        x = self._siglip.linear("embeddings.patch_embedding", self._patches(picture))
        x += self._siglip["embeddings.position_embedding.weight"]
        for index in range(self._depth):
            if not deadline.remaining:
                raise ModelError(ModelFailure.TIMEOUT)
            x = self._layer(self._siglip.under(f"encoder.layers.{index}"), x)
        x = self._siglip.layer_norm("post_layernorm", x, self._epsilon)
        return self._connector.linear("proj", self._pixel_shuffle(x))

    def _patches(self, picture: Image.Image) -> Tensor:
        """One square tile, stretched as in training, with a row for each patch."""
        tile = picture.convert("RGB").resize((self._side, self._side), Image.Resampling.LANCZOS)
        across = self._side // self._patch
        pixels = np.asarray(tile, np.float32).reshape(across, self._patch, across, self._patch, 3)
        return pixels.transpose(0, 2, 4, 1, 3).reshape(across * across, -1) / np.float32(127.5) - 1

    def _layer(self, layer: Weights, x: Tensor) -> Tensor:
        normed = layer.layer_norm("layer_norm1", x, self._epsilon)
        queries, keys, values = (
            split_heads(layer.linear(f"self_attn.{part}_proj", normed), self._heads) for part in "qkv"
        )
        x = x + layer.linear("self_attn.out_proj", attend(queries, keys, values))
        normed = layer.layer_norm("layer_norm2", x, self._epsilon)
        return x + layer.linear("mlp.fc2", gelu(layer.linear("mlp.fc1", normed)))

    def _pixel_shuffle(self, x: Tensor) -> Tensor:
        """Joins each square of neighbouring patches into one long row."""
        across = self._side // self._patch // self._shuffle
        squares = x.reshape(across, self._shuffle, across, self._shuffle, -1)
        return squares.transpose(0, 2, 1, 3, 4).reshape(across * across, -1)
