# shellcheck shell=bash
# Finds or installs LibTorch, a compiler and the small libraries, and builds. The scripts beside this folder source it.
#
#   KINETOK_LIBTORCH    a LibTorch folder, or the torch folder of a Python installation, to use as it is
#   KINETOK_CUDA        1 or 0 (default: 1 if there is a GPU)
#   KINETOK_CUDA_VERSION  12.9 or 13.0, for conda (default: the newer one that suits the driver and the GPUs, if any)
#   KINETOK_PYTHON      1 to build in a conda environment that can also build and test the Python package
#   KINETOK_CACHE       where environments are kept (default: ~/.cache/kinetok)
#   KINETOK_BUILD_DIR   (default: build)
#   KINETOK_CMAKE_ARGS  more arguments for CMake, separated by spaces

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${KINETOK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kinetok}
build=${KINETOK_BUILD_DIR:-$root/build}
ufbx=$cache/ufbx-0.21.2 # CMake downloads into it once, for all builds

say() { echo "kinetok: $*" >&2; }

die() {
  say "$*"
  exit 1
}

conda_tool() { command -v micromamba || command -v mamba || command -v conda; }

# conda_environment FOLDER PACKAGE...: makes it, unless it was made from the same list.
conda_environment() {
  local folder=$1
  shift
  [[ $(cat "$folder/.kinetok-packages" 2>/dev/null) == "$*" ]] && return
  say "installing from conda-forge into $folder"
  rm -rf "$folder"
  "$(conda_tool)" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$folder/.kinetok-packages"
}

small_libraries=(nlohmann_json cli11 spdlog indicators libhwy xxhash utfcpp zlib libzip libpng eigen meshoptimizer
  fast_float tinyxml2 gtest rapidcheck benchmark)

# Prints the newest CUDA that the driver and the oldest GPU can run. With no GPU in sight, as on a login node, any will do.
fitting_cuda() {
  local listing driver capability
  listing=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) || listing=
  if [[ -z $listing ]]; then
    # Drivers from before 510 do not know that query.
    nvidia-smi -L 2>/dev/null | grep -q GPU && die "the NVIDIA driver is older than 525; update it, or set KINETOK_CUDA=0"
    echo 13.0
    return
  fi
  IFS=', ' read -r driver capability < <(sort --field-separator=, --key=2 --numeric-sort <<<"$listing")
  if ((${driver%%.*} >= 580 && ${capability/./} >= 75)); then
    echo 13.0
  elif ((${driver%%.*} >= 525 && ${capability/./} >= 60)); then
    echo 12.9
  else
    die "no LibTorch fits driver $driver and a GPU of compute capability $capability: it takes at least 525 and 6.0." \
      "Set KINETOK_CUDA=0 to use the CPU"
  fi
}

# A script that needs more in its environment names another folder in `conda_prefix`, and the rest in `conda_extras`.
conda_extras=()

use_conda() {
  local platform=linux-64 prefix=$cache/env-cpu version
  [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64
  # GCC 14 is the newest that nvcc 12.9 and 13.0 take.
  local packages=("gxx_$platform=14" 'cmake>=3.25' ninja "${small_libraries[@]}")
  if [[ $cuda == 1 ]]; then
    version=${KINETOK_CUDA_VERSION:-$(fitting_cuda)} || exit
    [[ $version == 12.9 || $version == 13.0 ]] || die "KINETOK_CUDA_VERSION=$version: expected 12.9 or 13.0"
    prefix=$cache/env-cuda-$version
    packages+=("libtorch=2.10.0=cuda${version/./}*" "cuda-version=$version" cuda-nvcc nccl cuda-{cudart,nvrtc,nvtx}-dev
      lib{cublas,cusparse,cusolver}-dev)
    export CONDA_OVERRIDE_CUDA=$version
  elif [[ ${KINETOK_PYTHON:-} == 1 ]]; then
    prefix=$cache/env-python
    packages+=('libtorch>=2.10=cpu*' python=3.12 pip numpy pytorch scikit-build-core pytest pyarrow h5py)
  else
    packages+=('libtorch>=2.10=cpu*')
  fi
  prefix=${conda_prefix:-$prefix}
  conda_environment "$prefix" "${packages[@]}" "${conda_extras[@]}"
  export PATH=$prefix/bin:$PATH
  local compiler
  compiler=$prefix/bin/$(uname -m)-conda-linux-gnu
  toolchain=("-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_C_COMPILER=$compiler-gcc" "-DCMAKE_CXX_COMPILER=$compiler-g++")
  if [[ $cuda == 1 ]]; then
    toolchain+=("-DCMAKE_CUDA_HOST_COMPILER=$compiler-g++" "-DCUDA_TOOLKIT_ROOT_DIR=$prefix/targets/$(uname -m)-linux"
      "-DCUDAToolkit_ROOT=$prefix")
  fi
}

use_pip() {
  local venv=$cache/venv version
  if [[ $cuda == 1 ]]; then
    version=$(fitting_cuda) || exit
    [[ $version == 13.0 ]] || die "pip's PyTorch needs driver 580 and compute capability 7.5. Install micromamba," \
      "or name a PyTorch for CUDA 12 in KINETOK_LIBTORCH"
  fi
  command -v python3 >/dev/null || die "found neither micromamba, mamba, conda nor python3; install one of them"
  command -v "${CXX:-c++}" >/dev/null || die "found no C++ compiler; install GCC 12 or newer, or micromamba"
  if [[ ! -e $venv/.kinetok-packages ]]; then
    say "installing PyTorch with pip into $venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet 'torch>=2.10' 'cmake>=3.25' ninja >&2
    touch "$venv/.kinetok-packages"
  fi
  export PATH=$venv/bin:$PATH
  toolchain=("-DCMAKE_PREFIX_PATH=$(echo "$venv"/lib/python*/site-packages/torch)")
}

# Sets `toolchain` to CMake's arguments, and puts CMake on the PATH.
choose_toolchain() {
  cuda=${KINETOK_CUDA:-$(nvidia-smi -L 2>/dev/null | grep -q GPU && echo 1 || echo 0)}
  if [[ -n ${KINETOK_LIBTORCH:-} ]]; then
    [[ -e $KINETOK_LIBTORCH/share/cmake/Torch/TorchConfig.cmake ]] ||
      die "KINETOK_LIBTORCH=$KINETOK_LIBTORCH: expected share/cmake/Torch/TorchConfig.cmake in it"
    command -v cmake >/dev/null || die "found no cmake; install 3.25 or newer"
    toolchain=("-DCMAKE_PREFIX_PATH=$(cd "$KINETOK_LIBTORCH" && pwd)")
  elif conda_tool >/dev/null; then
    use_conda
  else
    use_pip
  fi
  toolchain+=("-DKINETOK_CUDA=$cuda" "-DKINETOK_UFBX_DIR=$ufbx")
  if command -v ninja >/dev/null; then toolchain+=(-G Ninja); fi
  local extra
  read -r -a extra <<<"${KINETOK_CMAKE_ARGS:-}"
  toolchain+=("${extra[@]}")
}

# configure [CMAKE_ARGUMENT]...: starts afresh if the toolchain is not the one that the build folder last had.
configure() {
  local fresh=()
  [[ $(cat "$build/.kinetok-toolchain" 2>/dev/null) == "${toolchain[*]}" ]] || fresh=(--fresh)
  ((${#fresh[@]} + $# == 0)) && return
  mkdir -p "$build"
  rm -f "$build/.kinetok-toolchain"
  cmake "${fresh[@]}" -S "$root" -B "$build" "${toolchain[@]}" "$@" >"$build/configure.log" 2>&1 || {
    cat "$build/configure.log" >&2
    die "CMake could not configure the build"
  }
  echo "${toolchain[*]}" >"$build/.kinetok-toolchain"
}

# compile TARGET...: a file that includes LibTorch takes about 2 GB, so memory limits the jobs too.
compile() {
  local jobs fitting
  jobs=$(nproc)
  fitting=$(awk '/MemTotal/ { print int($2 / 2000000) + 1 }' /proc/meminfo)
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$((fitting < jobs ? fitting : jobs))}" --target "$@" >&2
}
