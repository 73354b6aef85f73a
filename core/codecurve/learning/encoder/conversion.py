"""A BERT's published weights as a network for CTranslate2: cut after its middle, and in 8-bit integers."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from codecurve.basics import files
from codecurve.basics.arrays import Array
from codecurve.basics.errors import CodecurveError
from codecurve.learning.encoder import OnProgress
from codecurve.learning.encoder.models import CONFIG, TOKENIZER, WEIGHTS, PretrainedModel


def install(model: PretrainedModel, report: OnProgress) -> None:
    """Make `model.network`, unless it is there. It appears whole or not at all."""
    if model.network.is_dir():
        return
    from filelock import FileLock

    source = model.files(report)
    with files.explained(f"The encoder could not be saved in {model.home}."):
        model.home.mkdir(parents=True, exist_ok=True)
        with FileLock(model.home / "converting.lock"), tempfile.TemporaryDirectory(dir=model.home) as scratch:
            if not model.network.is_dir():
                draft = Path(scratch) / "network"
                draft.mkdir()
                _converted(model, source).save(str(draft))
                shutil.copyfile(source[TOKENIZER], draft / TOKENIZER)
                draft.rename(model.network)


def _converted(model: PretrainedModel, source: dict[str, Path]) -> Any:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        config = json.loads(source[CONFIG].read_bytes())
        if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
            raise ValueError(f"it is {config['model_type']}, with {config['hidden_act']}")
        published = load_file(source[WEIGHTS]).items()
        weights = {name.removeprefix("bert."): values.astype(np.float32, copy=False) for name, values in published}
        return _specification(config, weights, round(config["num_hidden_layers"] * model.depth))
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise CodecurveError(
            f"The files in {source[WEIGHTS].parent} are damaged, or {model.name} is not a BERT model ({error}). "
            "Replace them, or delete them to have them downloaded again."
        ) from error


def _specification(config: dict[str, Any], weights: dict[str, Array], layers: int) -> Any:
    from ctranslate2.specs import common_spec, transformer_spec

    def joined(*names: str) -> list[Array]:
        return [np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")]

    network = transformer_spec.TransformerEncoderSpec(
        layers,
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    network.scale_embeddings = False
    network.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first segment, so that segment's vector can join the positions'.
    segment = weights["embeddings.token_type_embeddings.weight"][0]
    network.position_encodings.encodings = weights["embeddings.position_embeddings.weight"] + segment
    network.layernorm_embedding.gamma, network.layernorm_embedding.beta = joined("embeddings.LayerNorm")
    for number, layer in enumerate(network.layer):
        at, attention, dense = f"encoder.layer.{number}.", layer.self_attention, layer.ffn
        for linear, names in [
            (attention.linear[0], ["attention.self.query", "attention.self.key", "attention.self.value"]),
            (attention.linear[1], ["attention.output.dense"]),
            (dense.linear_0, ["intermediate.dense"]),
            (dense.linear_1, ["output.dense"]),
        ]:
            linear.weight, linear.bias = joined(*(at + name for name in names))
        attention.layer_norm.gamma, attention.layer_norm.beta = joined(at + "attention.output.LayerNorm")
        dense.layer_norm.gamma, dense.layer_norm.beta = joined(at + "output.LayerNorm")

    specification = transformer_spec.TransformerEncoderModelSpec(network)
    specification.register_vocabulary([str(token) for token in range(config["vocab_size"])])
    specification.config.layer_norm_epsilon = config["layer_norm_eps"]
    specification.validate()
    specification.optimize(quantization="int8")
    return specification
