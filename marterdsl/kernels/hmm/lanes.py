"""SIMD operations on four floats at a time, as LLVM intrinsics.

A step of a chain is a loop over a handful of states, too short for the compiler to vectorise by
itself. Positions count from the start of a C-contiguous array of any shape, and are not checked.
"""

from typing import TYPE_CHECKING, Any

LANES = 4

if TYPE_CHECKING:

    class Lanes: ...

    def load(array: Any, position: Any) -> Lanes: ...
    def store(array: Any, position: Any, lanes: Lanes) -> None: ...
    def splat(value: Any) -> Lanes: ...
    def times(a: Lanes, b: Lanes) -> Lanes: ...
    def plus(a: Lanes, b: Lanes) -> Lanes: ...
    def total(lanes: Lanes) -> float: ...

else:
    from llvmlite import ir
    from numba import types
    from numba.extending import intrinsic, models, register_model

    _VECTOR = ir.VectorType(ir.DoubleType(), LANES)
    _FUSE = ["contract"]

    class Lanes(types.Type):
        def __init__(self):
            super().__init__("Lanes")

    _LANES = Lanes()

    @register_model(Lanes)
    class _Model(models.PrimitiveModel):
        def __init__(self, manager, kind):
            super().__init__(manager, kind, _VECTOR)

    def _pointer(context, builder, signature, arguments):
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())

    @intrinsic
    def load(_, array, position):
        def emit(context, builder, signature, arguments):
            pointer = _pointer(context, builder, signature, arguments)
            return builder.load(pointer, align=8, typ=_VECTOR)

        return _LANES(array, types.int64), emit

    @intrinsic
    def store(_, array, position, lanes):
        def emit(context, builder, signature, arguments):
            builder.store(arguments[2], _pointer(context, builder, signature, arguments), align=8)
            return context.get_dummy_value()

        return types.void(array, types.int64, lanes), emit

    @intrinsic
    def splat(_, value):
        def emit(context, builder, signature, arguments):
            vector = ir.Constant(_VECTOR, ir.Undefined)
            for lane in range(LANES):
                vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
            return vector

        return _LANES(types.float64), emit

    @intrinsic
    def times(_, a, b):
        return _LANES(a, b), lambda _, builder, __, pair: builder.fmul(*pair, flags=_FUSE)

    @intrinsic
    def plus(_, a, b):
        return _LANES(a, b), lambda _, builder, __, pair: builder.fadd(*pair, flags=_FUSE)

    @intrinsic
    def total(_, lanes):
        def emit(context, builder, signature, arguments):
            a, b, c, d = (
                builder.extract_element(arguments[0], ir.IntType(32)(lane)) for lane in range(LANES)
            )
            return builder.fadd(builder.fadd(a, b), builder.fadd(c, d))

        return types.float64(lanes), emit
