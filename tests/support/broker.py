"""A real Mosquitto on loopback, which a test can kill and start again, and a subscriber that misses nothing."""

import getpass
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from urllib.parse import quote

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

USER = "counter"


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    assert found, f"{name} is not installed"
    return found


def wait(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def certificate(folder, name="broker"):
    """Self-signed, so it is its own authority."""
    key, public = folder / f"{name}.key", folder / f"{name}.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", public]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    return key, public


class Mosquitto:
    def __init__(self, folder, password=None, tls=False):
        self.folder, self.password, self.ca = folder / "mosquitto", password, None
        self.folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        settings = [
            f"user {getpass.getuser()}",
            f"listener {self.port} 127.0.0.1",
            f"allow_anonymous {'false' if password else 'true'}",
            f"persistence true\npersistence_location {self.folder}/\nautosave_interval 1\nautosave_on_changes true",
            "max_queued_messages 0",
        ]
        if password:
            logins = self.folder / "logins"
            command = [program("mosquitto_passwd"), "-c", "-b", logins, USER, password]
            subprocess.run(command, check=True, capture_output=True)
            settings.append(f"password_file {logins}")
        if tls:
            key, self.ca = certificate(self.folder)
            settings += [f"certfile {self.ca}", f"keyfile {key}"]
        (self.folder / "conf").write_text("\n".join(settings) + "\n")
        login = f"{USER}:{quote(password, safe='')}@" if password else ""
        self.url = f"mqtt{'s' * tls}://{login}127.0.0.1:{self.port}/site"

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([program("mosquitto"), "-c", self.folder / "conf"], stderr=log, stdout=log)
        wait(self.answers)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    @contextmanager
    def listen(self):
        """The session is on the broker's disk, so messages wait for this subscriber while it reconnects."""
        heard, subscribed = Heard(), threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, f"listener{secrets.token_hex(4)}", clean_session=False)
        if self.password:
            client.username_pw_set(USER, self.password)
        if self.ca:
            client.tls_set(str(self.ca))
        client.reconnect_delay_set(0.2, 0.2)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: heard.messages.append((message.topic, message.payload.decode()))
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            wait(subscribed.is_set)
            client.publish("listener", "here", qos=1, retain=True)  # a change, which makes the broker save the session
            client.publish("listener", "", qos=1, retain=True)
            wait((self.folder / "mosquitto.db").exists)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


class Heard:
    wait = staticmethod(wait)

    def __init__(self):
        self.messages = []

    def on(self, ending):
        return [text for topic, text in list(self.messages) if topic.endswith(f"/{ending}")]

    def events(self):
        """Each once, in order of first arrival: delivery is at least once."""
        return list({event["key"]: event for event in map(json.loads, self.on("events"))}.values())
