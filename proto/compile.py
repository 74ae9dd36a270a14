"""Compile the .proto files into the descriptor sets that the package loads.

Run `./run exec python proto/compile.py` after changing one. Generated Python would tie the
package to a range of protobuf runtimes; a descriptor set loads on all of them.
"""

import sys
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).resolve().parent
ROBONIX = ("atlas.proto", "contracts.proto")
# Each descriptor set, with its folders and its files.
SETS = {
    **{generation: ((generation, "common"), ROBONIX) for generation in ("a", "a2", "b")},
    "control": ((".",), ("robonix_pilot/v1/control.proto",)),
    "multiplex": (("common",), ("multiplex.proto",)),
    "readings": (("common",), ("readings.proto",)),
    "grpc": ((".",), ("grpc/health/v1/health.proto", "grpc/reflection/v1alpha/reflection.proto")),
}


def main(target: Path) -> int:
    for name, (folders, files) in SETS.items():
        paths = [f"--proto_path={PROTO / folder}" for folder in folders]
        output = f"--descriptor_set_out={target / name}.binpb"
        if status := protoc.main(["protoc", *paths, output, "--include_imports", *files]):
            return int(status)
    return 0


if __name__ == "__main__":
    default = PROTO.parent / "robonix_pilot" / "rpc" / "descriptors"
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else default))
