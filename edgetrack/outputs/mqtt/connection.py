"""The link to the broker: paho's client, on its own thread, which tries again every second for as long as it takes."""

import ssl
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edgetrack.errors import EdgetrackError
from edgetrack.outputs.mqtt.broker import Broker
from edgetrack.outputs.troubles import Troubles

KEEPALIVE_SECONDS = 10
CONNECT_SECONDS = 3.0
PARTING_SECONDS = 2.0
SUBJECT = "MQTT"


def trust(broker: Broker) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=broker.ca)
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise EdgetrackError(f"cannot use {broker.ca}: {cause}.\nGive --mqtt-ca a certificate in PEM form.") from error


class Connection:
    def __init__(self, broker: Broker, troubles: Troubles, wake: Callable[[], None]) -> None:
        self.broker, self.troubles, self.wake = broker, troubles, wake
        self.context = trust(broker) if broker.tls else None
        self.up = self.answered = self.closing = False
        self.sessions = 0
        self.acknowledged: SimpleQueue[int] = SimpleQueue()

    def open(self, name: str) -> None:
        self.client = client = Client(CallbackAPIVersion.VERSION2, name)
        if self.context:
            client.tls_set_context(self.context)
        if self.broker.user is not None:
            client.username_pw_set(self.broker.user, self.broker.password)
        client.will_set(self.broker.topic("status"), "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 1)
        client.connect_timeout = CONNECT_SECONDS
        client.on_connect, client.on_connect_fail = self.on_connect, self.on_connect_fail
        client.on_disconnect, client.on_publish = self.on_disconnect, self.on_publish
        client.connect_async(self.broker.host, self.broker.port, KEEPALIVE_SECONDS)
        client.loop_start()

    def on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        self.answered = True
        if reason.is_failure:
            login = reason in ("Not authorized", "Bad user name or password")
            cause = "it refused the user name or password" if login else f"it refused: {reason}"
            self.report(cause, "Check the login in --mqtt" if login else "Look at its log")
            return
        self.sessions += 1
        self.up = True
        self.troubles.clear(SUBJECT)
        self.wake()

    def on_connect_fail(self, *_: Any) -> None:
        error = sys.exc_info()[1]  # paho calls this while it handles the error, but does not pass it
        if isinstance(error, ssl.SSLCertVerificationError):
            self.report(f"its certificate is not trusted: {error.verify_message}", "Check the host name and --mqtt-ca")
        elif isinstance(error, ssl.SSLError | ConnectionResetError) and self.broker.tls:
            self.report("it did not agree to TLS", "Check the port")
        else:
            self.report(getattr(error, "strerror", None) or "it does not answer", "Check its address, and that it runs")

    def on_disconnect(self, *_: Any) -> None:
        if self.up:
            self.report("the connection was lost", "Check the network")
        elif not self.answered:
            self.report("it hung up without an answer", "Check the port, and whether it needs mqtts://")
        self.up = self.answered = False

    def on_publish(self, _client: Client, _data: Any, number: int, *_: Any) -> None:
        self.acknowledged.put(number)
        self.wake()

    def report(self, cause: str, cure: str) -> None:
        if not self.closing:
            message = f"cannot publish to {self.broker}: {cause.rstrip('.')}.\n{cure}. Events wait in the outbox."
            self.troubles.report(SUBJECT, message)

    def close(self) -> None:
        self.closing = True
        if self.up:  # a clean goodbye cancels the will
            farewell = self.client.publish(self.broker.topic("status"), "offline", qos=1, retain=True)
            if not farewell.rc:
                farewell.wait_for_publish(PARTING_SECONDS)
        self.client.disconnect()
        stopper = threading.Thread(target=self.client.loop_stop, daemon=True)  # it may be stuck in a name look-up
        stopper.start()
        stopper.join(PARTING_SECONDS)
