"""The run's state in Prometheus's format, read afresh at each scrape."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from edgetrack.outputs.page.status import Reports

OF_A_STREAM = {  # the metric: its field of StreamStatus, and its meaning
    "fps": ("fps", "Frames given tracks each second."),
    "detector_fps": ("detector_fps", "Frames that the detector sees each second."),
    "delay_seconds": ("delay", "From a decoded frame to its tracks: the recent 95th percentile."),
    "frames_total": ("frames", "Frames given tracks."),
    "dropped_frames_total": ("dropped", "Frames passed over for newer ones."),
    "reconnects_total": ("reconnects", "Times that the source was opened again."),
}


def family(name: str, meaning: str, *labels: str) -> CounterMetricFamily | GaugeMetricFamily:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    return kind(f"edgetrack_{name}", meaning, labels=labels)


class RunCollector(Collector):
    def __init__(self, reports: Reports) -> None:
        self.reports = reports

    def collect(self) -> Iterator[Metric]:
        up = family("stream_up", "1 while frames arrive.", "stream")
        events = family("events_total", "Crossings of lines and of zones' edges.", "stream", "name", "event", "class")
        occupancy = family("zone_occupancy", "Objects in the zone now.", "stream", "name")
        dwell = family("zone_dwell_seconds", "The mean stay of those that have left.", "stream", "name")
        figures = {field: family(name, meaning, "stream") for name, (field, meaning) in OF_A_STREAM.items()}
        for stream in self.reports.streams():
            up.add_metric([stream.name], stream.state == "live")
            for field, figure in figures.items():
                figure.add_metric([stream.name], getattr(stream, field))
            for shape in stream.shapes:
                for event_and_class, count in shape.counts.items():
                    events.add_metric([stream.name, shape.name, *event_and_class], count)
                if shape.kind == "zone":
                    occupancy.add_metric([stream.name, shape.name], shape.occupancy)
                if shape.dwell is not None:
                    dwell.add_metric([stream.name, shape.name], shape.dwell)
        yield from (up, *figures.values(), events, occupancy, dwell)
        for name, value in {"problems": len(self.reports.problems()), **self.reports.metrics()}.items():
            figure = family(name, name.replace("_", " ").capitalize() + ".")
            figure.add_metric([], value)
            yield figure


def registry_of(reports: Reports) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(RunCollector(reports))
    ProcessCollector(registry=registry)
    return registry
