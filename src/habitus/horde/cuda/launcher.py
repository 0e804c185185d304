"""Launching a kernel again and again with mostly the same arguments."""

from collections.abc import Sequence
from typing import Any

from numba import config

from habitus.horde.cuda.arguments import CudaKernel


class Launcher:
    """Keeps the words that each argument was turned into, for as long as it is the same object.

    Numba works them out on every launch, and for a step's 40 arrays that takes longer than the
    step. This reaches into numba-cuda, whose version the `cuda` extra therefore pins.
    """

    def __init__(
        self, kernel: CudaKernel, example: Sequence[object], blocks: int, threads: int
    ) -> None:
        self.configured = kernel.specialize(*example)[blocks, threads]
        if not config.ENABLE_CUDASIM:
            from cuda.core import LaunchConfig, launch

            (self.compiled,) = self.configured.dispatcher.overloads.values()
            function = self.compiled._codelibrary.get_cufunc().kernel
            shape = LaunchConfig(grid=blocks, block=threads)
            self.launch, self.where = launch, (self.configured.stream, shape, function)
            self.known: list[tuple[Any, list[Any]]] = [(None, [])] * len(example)

    def __call__(self, *arguments: object) -> None:
        if config.ENABLE_CUDASIM:
            self.configured(*arguments)
            return
        everything: list[Any] = []
        for place, argument in enumerate(arguments):
            last, words = self.known[place]
            if argument is not last:
                kind, words = self.compiled.argument_types[place], []
                self.compiled._prepare_args(kind, argument, self.configured.stream, [], words)
                self.known[place] = argument, words
            everything += words
        self.launch(*self.where, *everything)
