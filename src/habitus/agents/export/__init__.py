"""The flat policy as an ONNX graph. Most functions here mirror one kernel, for a whole batch."""

import warnings

from habitus.core.errors import missing_extra

try:
    with warnings.catch_warnings():
        # Only folding constants would use it, and a policy has next to none to fold.
        warnings.filterwarnings("ignore", "onnxruntime is not installed")
        import ndonnx  # noqa: F401
except ImportError:
    raise missing_extra("onnx") from None
