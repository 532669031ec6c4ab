"""On import, lets child processes find the servers and the browser that `make tools` unpacked."""

import os
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".venv-tools"
SEARCH_PATHS = {
    "PATH": ["usr/lib/chromium", "usr/bin", "usr/sbin"],  # the browser itself: its launcher has fixed paths
    "LD_LIBRARY_PATH": [
        "lib/*-linux-*",
        "usr/lib/*-linux-*",
        *(f"usr/lib/*/{n}" for n in ("blas", "lapack", "pulseaudio")),
    ],
    "GI_TYPELIB_PATH": ["usr/lib/*/girepository-1.0"],
    "GIO_EXTRA_MODULES": ["usr/lib/*/gio/modules"],
    "GST_PLUGIN_PATH": ["usr/lib/*/gstreamer-1.0"],
}
SINGLE_PATHS = {
    "GST_PLUGIN_SCANNER": "usr/lib/*/gstreamer1.0/gstreamer-1.0/gst-plugin-scanner",
    "PYTHONUSERBASE": "python",
    "FONTCONFIG_FILE": "fonts.conf",
}

for variable, patterns in SEARCH_PATHS.items():
    if folders := [str(folder) for pattern in patterns for folder in TOOLS.glob(pattern)]:
        os.environ[variable] = os.pathsep.join(filter(None, [os.environ.get(variable), *folders]))
for variable, pattern in SINGLE_PATHS.items():
    for path in TOOLS.glob(pattern):
        os.environ[variable] = str(path)
