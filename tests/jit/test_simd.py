import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]

# Numba's cache does not keep the code that the last check needs, so this compiles afresh.
PORTABILITY = """
import re
import llvmlite.binding as llvm
import numba.core.config as config
from numba.core.codegen import get_host_cpu_features

real, config.CPU_FEATURES = config.CPU_FEATURES, get_host_cpu_features() + ",+avx512f"
from w2vcli.jit import simd
config.CPU_FEATURES = real
assert simd.LANES == 16

from engine import test_steps
for model in ("cbow", "skipgram"):
    test_steps.test_negative_sampling_with_any_shape_of_window_row_and_tile(model, 9)
    test_steps.test_a_chunk_is_its_windows_one_after_another(model, "hierarchical")
    test_steps.test_each_refinement(model, "negative", {"positions": True, "weight_decay": 0.1})

from w2vcli.engine.fast import chunk_runner
run_chunks = chunk_runner("cbow", True)
code = run_chunks.inspect_llvm(run_chunks.signatures[-1])
code = re.sub(r'"target-(cpu|features)"="[^"]*"|target (triple|datalayout) = .*', "", code)
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
targets = [("aarch64", "neoverse-n1", "fmla.v"), ("x86_64", "skylake-avx512", "vfmadd.*zmm")]
for triple, cpu, fused in targets:
    machine = llvm.Target.from_triple(f"{triple}-linux-gnu").create_target_machine(cpu)
    assert re.search(fused, machine.emit_assembly(llvm.parse_assembly(code)))
"""


def test_the_kernel_is_right_with_16_lanes_and_compiles_for_arm_and_avx_512(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(TESTS)}
    done = subprocess.run(
        [sys.executable, "-c", PORTABILITY], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
