#!/usr/bin/env bash
# Install edgetrack on a Jetson with JetPack 6.1 or later. JetPack's TensorRT, OpenCV and NumPy stay as they are.
# usage: engines/install-jetson.sh [VENV]     by default, .venv in the checkout
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
venv=${1:-$checkout/.venv}
python=${PYTHON:-/usr/bin/python3}
cuda=${CUDA_ROOT:-/usr/local/cuda}

fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

[[ $(uname -r) == *tegra* ]] || fail "this is not a Jetson." 'Elsewhere, run: pip install ".[cuda]"'
[[ -x $cuda/bin/nvcc ]] || fail "there is no CUDA toolkit in $cuda." "Run: sudo apt install nvidia-jetpack"
for module in tensorrt cv2 numpy; do
  # Found, not imported: while Docker builds an image, the GPU's driver is out of reach.
  "$python" -s -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$module'))" ||
    fail "JetPack's $module is missing." "Run: sudo apt install nvidia-jetpack"
done
for plugin in app jpeg videoparsersbad; do # one from each package
  compgen -G "/usr/lib/*/gstreamer-1.0/libgst$plugin.so" >/dev/null ||
    fail "cameras need GStreamer's plugins." "Run: sudo apt install gstreamer1.0-plugins-{base,good,bad}"
done
"$python" -m venv --system-site-packages "$venv" ||
  fail "cannot make a virtual environment." "Run: sudo apt install python3-venv python3-dev build-essential"

# pycuda has no wheels. Its build finds CUDA through nvcc and borrows a newer NumPy, so it precedes the constraints.
rm -f "$venv/pip.conf"
"$venv/bin/python" -m pip install --upgrade pip
PATH=$cuda/bin:$PATH CUDA_ROOT=$cuda "$venv/bin/python" -m pip install --no-deps pycuda

# Without these, SciPy and onnx would pull in a NumPy that JetPack's OpenCV cannot load.
cuda_major=$("$cuda/bin/nvcc" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
{
  "$python" -s -c 'import numpy; print(f"numpy=={numpy.__version__}")'
  echo "cuda-bindings==$cuda_major.*"
} >"$venv/constraints.txt"
printf '[install]\nconstraint = %s\n' "$(cd "$venv" && pwd)/constraints.txt" >"$venv/pip.conf" # later installs too

"$venv/bin/python" -m pip install --editable "${checkout}[cuda,mqtt,serve]"
echo "Next: source $venv/bin/activate && edgetrack doctor --full"
