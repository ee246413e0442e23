"""Check that includes point only down the layers that CMakeLists.txt declares, and that no
two layers define the same type.

Usage: check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# The layer of each header in include/dubito. That of dubito.h is above every library layer.
PUBLIC_HEADERS = {
    "error.h": "core",
    "tensor.h": "core",
    "dimensions.h": "core",
    "value.h": "graph",
    "ops.h": "ops",
    "scan.h": "ops",
    "distributions.h": "distributions",
    "cumulative.h": "distributions",
    "posterior.h": "posterior",
    "predictive.h": "predictive",
    "uncertainty.h": "predictive",
    "model.h": "model",
    "guide.h": "model",
    "simulate.h": "inference",
    "nn.h": "nn",
    "runtime.h": "capi",
    "onnx.h": "onnx",
    "fit.h": "inference",
    "inference.h": "inference",
    "sampler.h": "algorithms",
    "scores.h": "criticism",
    "calibration.h": "posterior",
    "criticism.h": "criticism",
    "plots.h": "report",
    "evaluation.h": "app",
    "dubito.h": "app",
}

# Benchmarks of what no public header offers: loading a table, the kernels' instruction set, and a
# count of leapfrog steps.
INSIDE_BENCHMARKS = {"bench/tables/load.cc", "bench/main.cc", "bench/peak.cc", "bench/timing.cc"}

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
LAYER = re.compile(r"^dubito_layer\(([^)]+)\)", re.MULTILINE)
NAMESPACE = re.compile(r"namespace ([\w: ]*)\{")
TYPE = re.compile(r"(?:struct|class|enum class) (\w+) [^;]*\{")
STANDARD_HEADER = re.compile(r"[a-z_]+|std[a-z]+\.h")

Layers = dict[str, set[str]]


def read_layers(cmake_lists: str) -> Layers:
    """Map each layer to all that it may include. A layer is declared after those it is on."""
    layers: Layers = {}
    for arguments in LAYER.findall(cmake_lists):
        name, *below = arguments.partition("LIBRARIES")[0].split()
        layers[name] = {name}.union(*(layers[other] for other in below if other.islower()))
    if "cli" in layers:  # cmake/python.cmake builds this one, as a module.
        layers["python"] = layers["cli"] | {"python"}
    return layers


def layer_of(header: str) -> str | None:
    """The layer that a header, spelled as it is included, would belong to."""
    folder, _, name = header.partition("/")
    return PUBLIC_HEADERS.get(name) if folder == "dubito" else folder


def objection(file: PurePosixPath, header: str, layers: Layers) -> str | None:
    """Why `file`, given from the root, may not include `header`."""
    if ".." in header.split("/"):
        return "name it from src or include, with no .."
    if header.startswith("hwy/") and not file.is_relative_to("src/kernels"):
        return "Highway stays inside src/kernels"

    area, target = file.parts[0], layer_of(header)
    public = header.startswith("dubito/")
    if file.as_posix() in INSIDE_BENCHMARKS:
        return None
    if area in ("bench", "examples"):
        return "only public headers are open to it" if target in layers and not public else None
    if area == "include" and not public and not STANDARD_HEADER.fullmatch(header):
        return "a public header includes only public and standard ones"
    source = layer_of(file.relative_to(area).as_posix())
    if source in layers and target in layers and target not in layers[source]:
        return f"the layer {source} is not on {target}"
    return None


def problems(root: Path) -> Iterator[str]:
    layers = read_layers((root / "CMakeLists.txt").read_text(encoding="utf-8"))
    for area in ("include", "src", "bench", "examples"):
        for path in sorted([*(root / area).rglob("*.h"), *(root / area).rglob("*.cc")]):
            file = PurePosixPath(path.relative_to(root))
            layer = layer_of(file.relative_to(area).as_posix())
            if area in ("include", "src") and layer not in layers:
                where = "PUBLIC_HEADERS" if area == "include" else "CMakeLists.txt"
                yield f"{file}: belongs to no layer. Give it one in {where}."
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                include = INCLUDE.match(line)
                if include and (reason := objection(file, include[1], layers)):
                    yield f"{file}:{number}: may not include {include[1]}: {reason}."


def shared_types(text: str) -> Iterator[str]:
    """The types that formatted code defines right in namespace dubito."""
    namespaces: list[str] = []
    for line in text.splitlines():
        if opened := NAMESPACE.fullmatch(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif namespaces == ["dubito "] and (defined := TYPE.match(line)):
            yield defined[1]


def clashes(root: Path) -> Iterator[str]:
    """Two types of one name link without a word, and then share their inline functions."""
    homes: dict[str, Path] = {}
    for path in sorted([*root.glob("include/**/*.h"), *root.glob("src/**/*.*")]):
        for name in shared_types(path.read_text(encoding="utf-8")):
            file = path.relative_to(root)
            if (home := homes.setdefault(name, file)) != file:
                yield f"{file}: {name} is also a type of {home}."


def main() -> int:
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    found = [*problems(root), *clashes(root)]
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
