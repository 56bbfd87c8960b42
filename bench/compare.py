#!/usr/bin/env python3
"""Times the same program on rhw and on Wine's Direct3D over llvmpipe, and compares the pictures."""
import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

BUILD = Path(__file__).resolve().parent.parent / "build"
WORK = BUILD / "compare"
VISIBLE = 16  # A channel that differs by more than this makes its pixel differ.
# Wine takes minutes or hours over each of these scenes.
ONLY_BY_NAME = {"materials", "materials10", "locks10"}
TOO_LARGE_FOR_32_BITS = {"gallery10"}
MOST_DIFFERING = 0.03
BMP_HEADER = 54


@dataclass
class Entrant:
    name: str
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)

    def run(self, *arguments: str, has_hlsl: bool = False) -> str:
        """Wine's own compiler cannot build the Direct3D 11 scenes' shaders, so there all entrants use rhw's."""
        settings = os.environ | self.settings
        settings["WINEDLLOVERRIDES"] = f"{settings.get('WINEDLLOVERRIDES')};d3dcompiler_47={'n' if has_hlsl else 'b'}"
        result = subprocess.run([*self.command, *arguments], cwd=WORK, env=settings, text=True, capture_output=True,
                                check=False)
        if result.returncode or not result.stdout:
            sys.exit(f"\n{self.name} failed on {' '.join(arguments)}: {result.stderr.strip()[-500:]}")
        return result.stdout

    def picture(self, scene: str) -> Path:
        return WORK / f"{scene}-{self.name.replace(' ', '-')}.bmp"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help="scenes or groups, as build/bench/bench lists them")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--seconds", default="1", help="for each scene and implementation")
    parser.add_argument("--mesa", type=Path, help="the prefix of the Mesa to compare with")
    parser.add_argument("--all", action="store_true", help="also time the 32-bit DLL, AVX2 and one thread")
    parser.add_argument("--each", type=float, default=0, help="fail unless every scene reaches this speed-up")
    parser.add_argument("--mean", type=float, default=0, help="fail unless the geometric mean reaches this")
    return parser.parse_args()


def find_mesa(given: Path | None) -> Path | None:
    """A distribution's llvmpipe is years old and slower, so conda-forge's is used where micromamba can fetch it."""
    prefix = given.resolve() if given else BUILD / "mesa"
    if not given and not prefix.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "mesalib"], check=True)
    if given and not (prefix / "lib").is_dir():
        sys.exit(f"{prefix} has no lib folder")
    return prefix if prefix.exists() else None


def under_wine(name: str, build: str, ours: bool, settings: dict[str, str]) -> Entrant:
    """Only the devices' DLLs differ between entrants: all use Wine's D3DX."""
    folder = WORK / (build if ours else "peer")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(BUILD / build / "bench/bench.exe", folder)
    for library in ("d3d8", "d3d9", "d3d10", "d3d11", "dxgi", "d3dcompiler_47") if ours else ("d3dcompiler_47",):
        shutil.copy(BUILD / build / f"{library}.dll", folder)
    overrides = f"mscoree,mshtml,winemenubuilder.exe=;d3d8,d3d9,d3d10,d3d11,dxgi={'n' if ours else 'b'}"
    return Entrant(name, ["wine", str(folder / "bench.exe")], settings | {"WINEDLLOVERRIDES": overrides})


def differing(first: Path, second: Path, width: int) -> float:
    """The share of pixels that differ visibly, out of every seventh."""
    a, b = first.read_bytes(), second.read_bytes()
    pitch = (3 * width + 3) // 4 * 4
    offsets = [BMP_HEADER + i // width * pitch + i % width * 3 for i in range(0, len(a) // pitch * width, 7)]
    return sum(any(abs(a[i + c] - b[i + c]) > VISIBLE for c in range(3)) for i in offsets) / len(offsets)


def choose_scenes(listing: str, wanted: list[str]) -> list[list[str]]:
    """Returns the name and the API of each wanted scene. The listing's lines start with a name, a group and an API."""
    rows = [line.split()[:3] for line in listing.splitlines()]
    if unknown := set(wanted).difference(*(row[:2] for row in rows)):
        sys.exit(f"There is no scene or group named {', '.join(sorted(unknown))}. These exist:\n{listing}")
    return [[scene, api] for scene, group, api in rows
            if scene in wanted or (scene not in ONLY_BY_NAME and (not wanted or group in wanted))]


def compare(args: argparse.Namespace) -> int:
    mesa = find_mesa(args.mesa)
    gl = {"MESA_SHADER_CACHE_DISABLE": "true", "LIBGL_ALWAYS_SOFTWARE": "true"}
    gl |= {"LD_LIBRARY_PATH": str(mesa / "lib")} if mesa else {}
    peers = [under_wine(f"Wine csmt={n}", "win64", False, gl | {"WINE_D3D_CONFIG": f"csmt={n}"}) for n in (0, 1)]
    dll, native = under_wine("rhw win64", "win64", True, {}), Entrant("rhw native", [str(BUILD / "bench/bench")])
    ours = [dll, native]
    if args.all:
        ours += [under_wine("rhw win32", "win32", True, {}), Entrant("native AVX2", native.command, {"RHW_ISA": "avx2"}),
                 Entrant("native 1 core", native.command, {"RHW_THREADS": "1"})]
    entrants = peers + ours
    scenes = choose_scenes(native.run(), args.scenes)
    width, _, height = args.size.partition("x")

    print(f"Wine draws with the llvmpipe in {mesa}." if mesa else
          "Wine draws with the system's llvmpipe, which may be old. Install micromamba or give --mesa for a newer one.")
    print(f"Median frame (first frame) in ms at {args.size}. The pictures are in {WORK}.")
    print(f"{'':11}{''.join(f'{entrant.name:>15}' for entrant in entrants)}  speed-up  differs  peak MiB")
    ratios: dict[str, dict[str, float]] = {entrant.name: {} for entrant in ours}
    wrong = []
    for scene, api in scenes:
        print(f"{scene:11}", end="")
        medians, peaks = {}, {}
        for entrant in entrants:
            if entrant.name == "rhw win32" and scene in TOO_LARGE_FOR_32_BITS:
                print("-".rjust(15), end="")
                continue
            times = entrant.run(scene, width, height, args.seconds, entrant.picture(scene).name,
                                has_hlsl=api == "D3D11")
            first, medians[entrant.name], peaks[entrant.name] = map(float, times.split())
            print(f"{medians[entrant.name]:.1f} ({first:.0f})".rjust(15), end="", flush=True)
        rival = min((peer.name for peer in peers), key=medians.__getitem__)
        for name, by_scene in ratios.items():
            if name in medians:
                by_scene[scene] = medians[rival] / medians[name]
        share = differing(dll.picture(scene), peers[0].picture(scene), int(width))
        wrong += [scene] * (share > MOST_DIFFERING)
        print(f"{ratios[dll.name][scene]:9.2f}x{share:9.1%}{peaks[dll.name]:6.0f}/{peaks[rival]:.0f}")

    for name, by_scene in filter(lambda item: item[1], ratios.items()):
        worst = min(by_scene, key=by_scene.__getitem__)
        print(f"{name} is {geometric_mean(by_scene.values()):.2f}x the faster Wine by geometric mean, "
              f"and {by_scene[worst]:.2f}x at worst ({worst}).")
    print(f"Pictures with over {MOST_DIFFERING:.0%} of pixels differing: {' '.join(wrong) or 'none'}")
    judged = ratios[dll.name].values()
    return int(bool(wrong) or geometric_mean(judged) < args.mean or min(judged) < args.each)


def main() -> int:
    args = parse_arguments()
    prefix = str(BUILD / "bench-wine")
    if os.environ.get("WINEPREFIX") != prefix:
        os.environ.update(WINEPREFIX=prefix, WINEDEBUG="-all")
        os.execvp("xvfb-run", ["xvfb-run", "-a", "-s", "-screen 0 3840x2160x24", sys.executable, *sys.argv])
    try:
        return compare(args)
    finally:
        subprocess.run(["wineserver", "-k"], stderr=subprocess.DEVNULL, check=False)


if __name__ == "__main__":
    sys.exit(main())
