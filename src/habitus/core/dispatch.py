"""`Kernel`: Numba's dispatcher, compiling in the two stages of `linking`."""

from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, errors, registry, typing
from numba.core.compiler_lock import global_compiler_lock

from habitus.core.cache import KernelCache
from habitus.core.linking import Unit, UnitLibrary, entry
from habitus.core.shortcuts import with_shortcuts


class Kernel(registry.CPUDispatcher):
    """A call from another kernel needs only a `Unit`; a call from Python needs machine code too."""

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self.units: dict[tuple[Any, ...], Unit] = {}
        self._failures: dict[tuple[Any, ...], errors.TypingError] = {}
        self._cache = KernelCache(self.py_func)
        self._compiler._compile_core = self._compile_entry

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        parameters, args = self.fold_argument_types(args, keywords)
        # Without `unliteral`, each constant argument would compile the kernel again.
        args = tuple(map(types.unliteral, args))
        return _template(self._unit(args)), parameters, args, {}

    def get_overload(self, signature: Any) -> Unit:
        return self.units[tuple(signature)]

    def _compile_entry(self, args: Any, _: Any) -> Any:
        self.targetctx.refresh()
        unit, flags = with_shortcuts(self._unit, tuple(args)), self._flags()
        return entry(unit, compiler._make_subtarget(self.targetctx, flags), flags.release_gil)

    @global_compiler_lock
    def _unit(self, args: tuple[Any, ...]) -> Unit:
        if args not in self.units:
            unit = self._cache.load("unit", args, self.targetctx)
            if unit is None:
                unit = self._lower(args)
                self._cache.save("unit", args, self.targetctx, unit)
            for initialise in unit._reload_init:
                initialise()
            self.targetctx.insert_user_function(unit, unit.description, [unit])
            self.units[args] = unit
        return self.units[args]

    def _lower(self, args: tuple[Any, ...]) -> Unit:
        if args in self._failures:  # Type inference asks again and again, at each level of calls.
            raise self._failures[args]
        flags = self._flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        library = UnitLibrary(self.targetctx.codegen(), self.py_func.__qualname__)
        contexts, pipeline = (self.typingctx, self.targetctx), self._compiler.pipeline_class
        try:
            with self._compiling_counter:
                result = compiler.compile_extra(
                    *contexts, self.py_func, args, None, flags, self.locals, library, pipeline
                )
        except errors.TypingError as error:
            self._failures[args] = error
            raise
        return library.unit(result.fndesc, result.environment)

    def _flags(self) -> Any:
        return self.targetdescr.options.parse_as_flags(compiler.Flags(), self.targetoptions)


@cache
def _template(unit: Unit) -> Any:
    name = unit.description.qualname
    return typing.make_concrete_template(name, name, [unit.signature])
