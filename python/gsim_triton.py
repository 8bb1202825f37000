"""Runs and times a @triton.jit kernel on gsim, with no GPU. docs/python.md has an example."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import triton
from gsim.programs import path_of
from numpy.typing import NDArray
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.runtime.jit import MockTensor, create_function_from_signature

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

# Triton and launch files give these the same names.
ELEMENT_TYPES = {
    "float16": "fp16", "bfloat16": "bf16", "float32": "fp32", "float64": "fp64",
    "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
    "uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64", "bool": "u8",
}  # fmt: skip


class SimulationError(RuntimeError):
    """gsim refused the kernel, or the kernel faulted."""


@dataclass(frozen=True)
class Run:
    outputs: dict[str, NDArray[Any]]
    """A copy of every array argument as the kernel left it, by parameter name."""
    results: dict[str, Any]
    """What gsim-run --json writes."""
    ptx: str

    @property
    def cycles(self) -> int:
        return int(self.results["cycles"])


def _as_triton_takes(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.name not in ELEMENT_TYPES or not value.dtype.isnative:
            raise TypeError(f"{name}: arrays of {value.dtype} are not supported")
        if not (value.flags.c_contiguous or value.flags.f_contiguous) or not value.size:
            raise ValueError(f"{name}: the array must be contiguous, and not empty")
        return MockTensor(value.dtype.name)
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, (int, float)):
        return value
    raise TypeError(f"{name}: pass a NumPy array or a number, not a {type(value).__name__}")


def _compile(
    kernel: Any, values: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[Any, dict[str, str]]:
    """Triton's own binder gives each argument its type and specialises it, as at a real launch."""
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    arguments = {
        parameter.name: values[parameter.name]
        if parameter.is_constexpr
        else _as_triton_takes(parameter.name, values[parameter.name])
        for parameter in kernel.params
    }
    bind = create_function_from_signature(kernel.signature, kernel.params, backend)
    _, signature, constants, hints = kernel._pack_args(backend, {}, *bind(**arguments))
    source = ASTSource(kernel, signature, constants, hints)
    return triton.compile(source, target=target, options=dict(options)), signature


def _count_registers(ptx: Path) -> int:
    command = [triton.knobs.nvidia.ptxas.path, "-v", "-arch=sm_90a", "-o", os.devnull, ptx]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return max(int(count) for count in re.findall(r"Used (\d+) registers", report))


def _name_buffers(values: Mapping[str, Any]) -> dict[str, str]:
    """Gives each array the name of the first over the same bytes, so a kernel can work in place."""
    arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
    first: dict[tuple[int, int], str] = {}
    names = {}
    for key, array in arrays.items():
        span = array.ctypes.data, array.nbytes
        if span not in first and any(np.may_share_memory(array, arrays[k]) for k in first.values()):
            warnings.warn(f"{key} partly overlaps another array, and gets a copy", stacklevel=3)
        names[key] = first.setdefault(span, key)
    return names


def _describe(name: str, kind: str, value: Any, folder: Path) -> dict[str, Any]:
    if not isinstance(value, np.ndarray):
        number = float(value) if kind.startswith(("fp", "bf")) else int(value)
        # A launch file's whole numbers are signed, and it has no type of one bit.
        if kind == "u64" and number >= 2**63:
            kind, number = "i64", number - 2**64
        kind = "u8" if kind in ("i1", "u1") else kind
        return {"name": name, "kind": "scalar", "type": kind, "value": number}
    (folder / f"{name}.bin").write_bytes(value.tobytes(order="A"))
    fill = {"kind": "file", "path": f"{name}.bin"}
    return {
        "name": name,
        "kind": "buffer",
        "dtype": ELEMENT_TYPES[value.dtype.name],
        "count": value.size,
        "fill": fill,
        "save": f"{name}.bin",
    }


def _scratch(size: int) -> dict[str, Any]:
    buffer = {
        "name": "scratch",
        "kind": "buffer",
        "dtype": "u8",
        "count": size,
        "fill": {"kind": "zero"},
    }
    return buffer if size else {"kind": "null"}


def _run_gsim(arguments: Sequence[str]) -> dict[str, Any]:
    command = path_of("gsim-run")
    finished = subprocess.run(
        [command, "--json", "-", *arguments], capture_output=True, text=True, check=False
    )
    if finished.returncode:
        raise SimulationError(finished.stderr.strip())
    print(finished.stderr, end="")
    results: dict[str, Any] = json.loads(finished.stdout)
    return results


def simulate(
    kernel: Any, grid: Grid, *arguments: Any, gsim_options: Sequence[str] = (), **keywords: Any
) -> Run:
    """Like kernel[grid](*arguments, **keywords), with NumPy arrays in place of tensors.

    Keywords that are not the kernel's, such as num_warps, go to the compiler. gsim_options go to
    gsim-run, as in ["--cold", "--set", "l2.size=25MiB"].
    """
    if not isinstance(kernel, triton.JITFunction):
        raise TypeError(
            "pass the @triton.jit function itself; under @triton.autotune, that is its .fn"
        )
    options = {key: keywords.pop(key) for key in list(keywords) if key not in kernel.arg_names}
    bound = kernel.signature.bind(*arguments, **keywords)
    bound.apply_defaults()
    values = dict(bound.arguments)
    compiled, signature = _compile(kernel, values, options)
    facts = compiled.metadata
    if unknown := [key for key in options if not hasattr(facts, key)]:
        raise TypeError(
            f"{unknown[0]} is neither a parameter of the kernel nor an option of Triton"
        )
    sides = [*map(int, grid(values) if callable(grid) else grid), 1, 1][:3]
    sides[0] *= facts.num_ctas
    buffers = _name_buffers(values)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernel.ptx").write_text(compiled.asm["ptx"])
        parameters = [
            _describe(key, kind, values[key], folder)
            if buffers.get(key, key) == key
            else {"kind": "buffer", "name": buffers[key]}
            for key, kind in signature.items()
            if kind != "constexpr"
        ]
        blocks = sides[0] * sides[1] * sides[2]
        launch = {
            "entry": facts.name,
            "grid": sides,
            "block": [32 * facts.num_warps, 1, 1],
            "dynamic_shared_bytes": facts.shared,
            "registers_per_thread": _count_registers(folder / "kernel.ptx"),
            "parameters": [
                *parameters,
                _scratch(blocks * facts.global_scratch_size),
                _scratch(blocks * facts.profile_scratch_size),
            ],
        }
        (folder / "launch.json").write_text(json.dumps(launch))
        results = _run_gsim([*gsim_options, str(folder / "launch.json")])
        outputs = {
            key: np.fromfile(folder / f"{buffers[key]}.bin", value.dtype).reshape(
                value.shape, order="F" if np.isfortran(value) else "C"
            )
            for key, value in values.items()
            if isinstance(value, np.ndarray)
        }
    return Run(outputs, results, compiled.asm["ptx"])
