"""Ranks four tile configurations of a matmul by their cycles on an H100.

PYTHONPATH=build/share/gsim/python python examples/triton_matmul.py
"""

import gsim_triton
import numpy as np
import triton
import triton.language as tl

SIZE = 1024
CONFIGURATIONS = [
    (64, 64, 32, 4, 2),
    (64, 128, 64, 4, 3),
    (128, 128, 64, 8, 3),
    (128, 256, 64, 8, 3),
]


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    out: tl.tensor,
    size: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    steps = tl.arange(0, DEPTH)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for k in range(0, size, DEPTH):
        left = tl.load(a + rows * size + k + steps[None, :])
        right = tl.load(b + (k + steps[:, None]) * size + columns)
        sums = tl.dot(left, right, sums)
    tl.store(out + rows * size + columns, sums.to(tl.float16))


def main() -> None:
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, SIZE, SIZE)).astype(np.float16)
    expected = a.astype(np.float32) @ b.astype(np.float32)
    ranking = []
    for rows, columns, depth, warps, stages in CONFIGURATIONS:
        grid = (SIZE // rows, SIZE // columns)
        run = gsim_triton.simulate(
            matmul,
            grid,
            a,
            b,
            np.zeros_like(a),
            SIZE,
            rows,
            columns,
            depth,
            num_warps=warps,
            num_stages=stages,
        )
        np.testing.assert_allclose(run.outputs["out"], expected, rtol=2e-3, atol=2e-3)
        ranking.append(
            (run.cycles, f"{rows} x {columns} x {depth}, {warps} warps, {stages} stages")
        )
    for cycles, description in sorted(ranking):
        print(f"{cycles:8} cycles  {description}")


if __name__ == "__main__":
    main()
