"""Design effects for binary models: sandwich variances of sums of the observed proportions."""

from dataclasses import replace

import numpy as np

from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.regions.geometry.variables import Layout
from marterdsl.stats.robust_variance import DesignEffect, blocks_of, widen, without_blocks
from marterdsl.support.arrays import Floats


def design_effects(
    layout: Layout, dataset: Dataset, influence: Floats
) -> tuple[DesignEffect, Floats]:
    """For each row of `influence`: its design effect, and its variance under independence."""
    blocks = blocks_of(dataset)
    sizes = [len(dataset)] if blocks is None else np.diff(blocks.bounds)
    by_block = replace(dataset, participant=Column(np.repeat(np.arange(len(sizes)), sizes), ()))
    counts = layout.by_variable(by_block.choice_counts())
    trials = np.maximum(counts.sum(axis=(0, 2)), 1)
    proportions = counts[..., 0].sum(axis=0) / trials
    plain = influence**2 @ (proportions * (1 - proportions) / trials)
    if blocks is None:
        return without_blocks(len(influence), dataset), plain
    residuals = (counts[..., 0] - counts.sum(axis=2) * proportions) / trials
    return widen(blocks, residuals @ influence.T, plain), plain
