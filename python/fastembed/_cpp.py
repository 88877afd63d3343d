"""Where the package keeps its C++ library."""

from pathlib import Path

from . import _cpu

# CMake installs the library beside the compiled modules, which an editable install keeps apart
# from the Python source.
_INSTALLED = Path(_cpu.__file__).parent


def get_include() -> str:
    """Return the folder that holds the C++ headers of fastembed and of Eigen, for ``-I``."""
    return str(_INSTALLED / "include")


def get_cmake_dir() -> str:
    """Return the folder of the CMake package, for ``-Dfastembed_DIR=``."""
    return str(_INSTALLED / "cmake")
