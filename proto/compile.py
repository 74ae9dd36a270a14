"""Compile the .proto files into the descriptor sets that the package loads.

Run `./run exec python proto/compile.py` after changing one. Generated Python would tie the
package to a range of protobuf runtimes; a descriptor set loads on all of them.
"""

import sys
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).resolve().parent


def main(target: Path) -> int:
    for generation in ("a", "a2", "b"):
        status = protoc.main(
            [
                "protoc",
                f"--proto_path={PROTO / generation}",
                f"--proto_path={PROTO / 'common'}",
                f"--descriptor_set_out={target / generation}.binpb",
                "--include_imports",
                "atlas.proto",
                "contracts.proto",
            ]
        )
        if status:
            return int(status)
    return 0


if __name__ == "__main__":
    default = PROTO.parent / "robonix_pilot" / "wire" / "descriptors"
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else default))
