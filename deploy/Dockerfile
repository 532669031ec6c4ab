# For JetPack 6.1 and 6.2. This file has never been built; docs/jetson.md has the commands.
# Build on the Jetson itself: the kernel's name tells pip to keep JetPack's OpenCV and TensorRT.
FROM nvcr.io/nvidia/l4t-jetpack:r36.4.0

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      build-essential python3-dev python3-venv python3-numpy python3-libnvinfer libopencv-python \
      gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-plugins-bad \
 && rm -rf /var/lib/apt/lists/*

COPY . /opt/edgetrack
RUN PIP_NO_CACHE_DIR=1 /opt/edgetrack/engines/install-jetson.sh \
 && useradd --system --create-home --home-dir /var/lib/edgetrack --groups video edgetrack

USER edgetrack
WORKDIR /var/lib/edgetrack
VOLUME /var/lib/edgetrack
ENV PATH=/opt/edgetrack/.venv/bin:$PATH PYTHONUNBUFFERED=1 NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=all
ENTRYPOINT ["edgetrack"]
CMD ["run", "--config", "/etc/edgetrack/site.toml"]
