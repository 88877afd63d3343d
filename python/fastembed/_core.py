"""Stands in for the compiled module that suits this processor. Exactly one is ever imported."""

import importlib
import importlib.util
import os
import sys
from types import ModuleType

from . import _cpu


def _choose() -> str:
    built = [
        isa for isa in _cpu.supported() if importlib.util.find_spec(f"._core_{isa}", __package__)
    ]
    wanted = os.environ.get("FASTEMBED_ISA")
    if not built or (wanted and wanted not in built):
        raise ImportError(
            f"FASTEMBED_ISA={wanted} cannot run here. Unset it, or choose from {built}."
            if wanted
            else "No compiled module suits this processor. Install fastembed-dr again."
        )
    return wanted or built[0]


def _load() -> ModuleType:
    # GCC's OpenMP runtime spins for milliseconds at each barrier, which makes a fit ten times as
    # slow when another program wants a core. It reads this setting once, as it is loaded.
    ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "10000"
    try:
        return importlib.import_module(f"._core_{_choose()}", __package__)
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


sys.modules[__name__] = _load()
