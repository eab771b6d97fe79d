"""Models in transformers, for Headlight's to be compared with."""

from pathlib import Path

import torch
import transformers
from transformers import AutoModelForCausalLM, PreTrainedConfig, PreTrainedModel

transformers.logging.disable_progress_bar()


def open_model(folder: Path) -> PreTrainedModel:
    """No tensor may be missing or left over."""
    model, report = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
    )
    assert not any(report.values()), report
    return model


def random_model(config: PreTrainedConfig, noise: float = 0.2) -> PreTrainedModel:
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(config)
    with torch.no_grad():  # so that biases, gains and patterns are far from their neutral starts
        for parameter in model.parameters():
            parameter += noise * torch.randn_like(parameter)
    return model
